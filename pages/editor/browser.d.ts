// Types that only the browser has. Those that it shares with the server are in types.d.ts.

type Change = Message["changes"][number];
type GraphChange = Draft | Skip | Spot | Accept;
type Decision = GraphChange["kind"];
/** A change before the outbox has numbered it. */
type NewChange<One = Change> = One extends Change ? Omit<One, "writer" | "number"> : never;

type Violation = { rule: string; node: number; reason: string; head?: number; label?: string };
/** What the page shows below the editor, if anything. */
type Panel = NonNullable<Message["panel"]>;
type Layer = "target" | PageData["source_layer"];
type Selection_ = { node: number; arc: Arc | null; layer: Layer };
/** What words and multiword tokens both have. */
type Columns = Omit<Multiword, "keys">;
/** An edit as it can be made again. One that names a word holds only in its own sentence. */
type Repeatable = {
  text: string;
  layer?: Layer;
  head?: { sheet: import("./sheet.js").Sheet; key: number };
  again(actions: import("./actions.js").Actions): void;
};
/** With `amend`, an edit belongs to the one before, for undo. */
type EditOptions = { selection?: Selection_; amend?: boolean; repeat?: Repeatable; message?: string };
type Component = { data: PageData; parentElement: ShadowRoot; setStateValue(name: string, value: Message): void };
