// What the editor and the server send each other. See `workflow/review.py` and `workflow/saving.py`.

/** Head, dependent, label. The ends are node keys; 0 is the root. */
type Arc = [number, number, string];
/** The fields of CoNLL-U that the editor touches; the others travel along unread. */
type Token = { form: string; lemma: string; upos: string; xpos?: string; misc: string };
type WordNode = Token & { key: number; empty: boolean };
type Multiword = Token & { keys: number[] };
type Doc = { nodes: WordNode[]; ranges: Multiword[]; tree: Arc[]; graph: Arc[]; target: Arc[] };

type Rules = {
  single_root: boolean;
  connected: boolean;
  acyclic: boolean;
  single_head: boolean;
  one_arc_per_pair: boolean;
};
type Label = { name: string; definition: string; examples: string[] };
type Guideline = { root_label: string; subtypes: boolean; rules: Rules; labels: Label[] };
type Usage = { counts: Record<string, Record<string, number>>; examples: Record<string, string[]> };
type Violation = { rule: string; node: number; reason: string };

type Rival = { arcs: [number, string][]; probability: number; parsers: Record<string, number> };
type Proposal = { arc: Arc; parser: string };
type Remark = { author: string; created: number; about: string; text: string };
type Card = {
  id: number;
  name: string;
  status: string;
  author: string;
  revision: number | null;
  round: number | null;
  flagged: boolean;
  rightToLeft: boolean;
  document: Doc;
  neighbours: ({ id: number; text: string } | null)[];
  comments: Remark[];
  mode: "whole" | "spot" | "audit" | "adjudication";
  note: string;
  reason: string;
  disputed: Arc[];
  proposed: Proposal[];
  doubtful: number[];
  rivals: Record<number, Rival[]>;
  options: [number, number, string, number][];
  marked: number[];
};

type Decision = "draft" | "skipped" | "spot" | "accepted";
type NewChange = {
  sentence: number;
  kind: Decision | "comment" | "flag" | "label";
  base?: number | null;
  round?: number | null;
  document?: Doc | null;
  text?: string;
  about?: string;
  flagged?: boolean;
  settled?: number[];
  adjudicating?: boolean;
};
type Change = NewChange & { writer: string; number: number };
type Receipt = { outcome: "saved" | "conflict" | "invalid" | "error"; revision: number | null; message: string };
type Message = {
  project: string;
  visit: string;
  tick: string;
  current: number | null;
  accepted: number | null;
  changes: Change[];
};

type ServerData = {
  project: string;
  visit: string;
  tick: string | null;
  author: string;
  inTeam: boolean;
  mayAddLabels: boolean;
  sourceLayer: "tree" | "graph";
  guideline: Guideline;
  usage: string; // a Usage, as JSON
  current: number | null;
  upcoming: number[];
  cards: Card[];
  receipts: Record<string, Receipt>;
  queue: string;
  restore: { nonce: string; sentence: number; document: Doc } | null;
};

type Selection_ = { node: number; arc: Arc | null };
type Component = { data: ServerData; parentElement: ShadowRoot; setStateValue(name: string, value: Message): void };
