// Streamlit calls this on mounting, and again with each answer from the server.
import { Editor } from "./editor.js";

/** @type {Editor | null} */
let mounted = null;

/** @param {Component} component */
export default function mount(component) {
  const { data, parentElement } = component;
  const same =
    mounted?.data.visit === data.visit &&
    mounted.data.project === data.project &&
    parentElement.contains(mounted.view.root);
  if (!mounted || !same) {
    mounted?.close();
    mounted = new Editor(component);
  }
  const editor = mounted;
  editor.receive(component);
  return () => setTimeout(() => editor.view.root.isConnected || editor.close());
}
