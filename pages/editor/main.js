// Streamlit calls this on mounting, and again with each answer from the server.
import { Editor } from "./editor.js";

/** @type {Editor | null} */
let mounted = null;

/** @param {Component} component */
export default function mount(component) {
  const { data, parentElement } = component;
  // A server that was started again has forgotten the visit, but the editor has not: it goes on.
  const same =
    mounted?.data.project === data.project &&
    mounted.data.author === data.author &&
    (mounted.data.visit === data.visit || mounted.data.session !== data.session) &&
    parentElement.contains(mounted.view.root);
  if (!mounted || !same) {
    mounted?.close();
    mounted = new Editor(component);
  }
  const editor = mounted;
  editor.receive(component);
  return () => setTimeout(() => editor.view.root.isConnected || editor.close());
}
