// Turns the data that `json.rs` wrote into columns, rows and tokens. It does not touch the page.
//
// A key names one instruction of the user's IR. A row has the keys that it came from, and a token
// that is a value has the keys of the values that it holds. A token that can be chosen also has an
// `id`, which is the same wherever it means the same thing.

/** In the order of `RowKind`. */
const ROW_KINDS = ["code", "label", "heading", "aside"];

const QUOTED = String.raw`"(?:\\.|[^"\\])*"?`;
const WORD = String.raw`[\p{Alphabetic}\p{N}_][\p{Alphabetic}\p{N}_.]*`;
const NAME = String.raw`(?:${QUOTED}|${WORD})(?:#\d+)?`;
const NUMBER = String.raw`\d\w*(?:\.\d\w*)?`;

/** For each syntax, the kinds of token in the order in which they are tried. */
const SYNTAXES = Object.fromEntries(
  Object.entries({
    source: {
      comment: "//.*",
      string: QUOTED,
      number: NUMBER,
      keyword: String.raw`(?:as|break|continue|else|fn|for|if|in|let|match|mut|return|var|while)\b`,
      symbol: `@${WORD}`,
      word: String.raw`%${NAME}|[\p{Alphabetic}_$][\p{Alphabetic}\p{N}_]*`,
    },
    ir: { comment: "//.*", value: `%${NAME}`, symbol: `[@$]${NAME}`, number: NUMBER, word: NAME },
    lir: {
      comment: "//.*",
      value: String.raw`v\d+\b`,
      block: String.raw`b\d+\b`,
      register: String.raw`\$\w+`,
      symbol: `@${NAME}`,
      number: NUMBER,
      word: String.raw`\.?${WORD}`,
    },
    assembly: { comment: "//.*", symbol: `@${NAME}`, number: NUMBER, word: NAME },
  }).map(([syntax, kinds]) => {
    const groups = Object.entries(kinds).map(([kind, pattern]) => `(${pattern})`);
    return [syntax, { kinds: Object.keys(kinds), pattern: new RegExp(groups.join("|"), "gu") }];
  }),
);

const IR_JUMPS = /^(jump|branch|switch|try_call\w*)$/;
const MACHINE_JUMPS = /^(j\w+|b|b\.\w+|[ct]bn?z)$/;
const MACHINE_TYPES = /^(ptr|byte|[dq]?word|[xy]mmword)$/;

/** The tokens of a row, each with the plain text that comes before it. */
function tokenise(row, syntax) {
  const { kinds, pattern } = SYNTAXES[syntax];
  const tokens = [];
  let end = 0;
  for (const match of row.text.matchAll(pattern)) {
    const kind = kinds[match.findIndex((group, index) => index > 0 && group !== undefined) - 1];
    tokens.push({ before: row.text.slice(end, match.index), text: match[0], kind });
    end = match.index + match[0].length;
  }
  tokens.push({ before: row.text.slice(end), text: "", kind: "word" });
  return tokens;
}

/** Tells the operation, the types and the blocks among a row's words, by where they stand. */
function classify(row, syntax) {
  const { tokens } = row;
  const equals = tokens.findIndex((token) => token.before.endsWith(" = "));
  const isCase = row.text.trimStart().startsWith("[");
  const operation = row.kind === "label" || isCase ? undefined : tokens[Math.max(equals, 0)];
  const name = operation?.text ?? "";
  for (const [index, token] of tokens.entries()) {
    if (token.text === "" || syntax === "source") continue;
    if (syntax === "assembly" && token.kind === "number" && MACHINE_JUMPS.test(name)) {
      if (token.text.startsWith("0x") && !token.before.endsWith("#")) token.kind = "target";
    } else if (token.kind !== "word") {
      continue;
    } else if (token === operation) {
      token.kind = "operation";
    } else if (row.kind === "label" && index === 0) {
      token.kind = "block";
    } else if (syntax === "ir" && (isCase || (IR_JUMPS.test(name) && /, $|=> $|^ $/.test(token.before)))) {
      token.kind = token.text === "as" ? "type" : "block";
    } else if (syntax !== "assembly" || MACHINE_TYPES.test(token.text)) {
      token.kind = "type";
    }
  }
}

/** Gives each token that can be chosen its `id`, and each value its keys. */
function link(column, index) {
  // The backend's stages keep the names of their values and blocks. Each text of IR has its own.
  let scope = ["lir", "assembly"].includes(column.syntax) ? "backend" : `${index}`;
  const held = new Map();
  for (const row of column.rows) {
    if (row.kind === "heading" && column.syntax === "ir") scope = `${index}/${row.index}`;
    row.scope = scope;
    for (const [name, keys] of row.values) held.set(`${scope} ${name}`, keys);
  }
  for (const row of column.rows) {
    for (const token of row.tokens) {
      if (!["value", "block", "register", "target"].includes(token.kind)) continue;
      token.id = `${row.scope} ${token.text}`;
      token.keys = held.get(token.id) ?? [];
      token.isDefinition = row.values.some(([name]) => name === token.text);
    }
    if (column.syntax === "assembly" && row.margin) row.id = `${row.scope} ${row.margin}`;
  }
}

function buildColumn(data, index) {
  const column = { ...data, index, blocks: data.blocks.map((block) => ({ ...block, rows: [] })) };
  const indents = data.rows.filter(([, margin, text]) => margin && text).map(([, , text]) => text.search(/[^ ]/));
  const commonIndent = column.syntax === "source" ? Math.min(...indents) : 0;
  let [members, labels] = [undefined, 0];
  column.rows = data.rows.map(([kind, margin, indented, keys, values], index) => {
    const text = margin ? indented.slice(commonIndent) : indented;
    const row = { kind: ROW_KINDS[kind], margin, text, keys, values, index, column, tokens: [] };
    if (row.kind === "code" || row.kind === "label") {
      row.tokens = tokenise(row, column.syntax);
      classify(row, column.syntax);
    }
    // The graph has the first blocks of the column, in the same order.
    if (row.kind === "label") members = row.members = column.blocks[labels++]?.rows ?? [];
    if (row.kind === "heading") [members, labels] = [undefined, Infinity];
    members?.push(row);
    return row;
  });
  link(column, index);
  return column;
}

/** A word of the source is a value if the IR that came from its line has a value of that name. */
function linkSource(source, ir) {
  const mentions = new Map();
  for (const row of ir.rows) {
    const named = row.tokens.filter((token) => token.kind === "value" && !/^%\d/.test(token.text));
    for (const token of named) {
      for (const key of token.isDefinition ? token.keys : row.keys) listAt(mentions, key).push(token);
    }
  }
  const bare = (name) => name.replace(/^%|#\d+$/g, "");
  for (const row of source.rows) {
    const values = new Map(row.keys.flatMap((key) => mentions.get(key) ?? []).map((it) => [bare(it.text), it]));
    const words = row.tokens.filter((token) => token.kind === "word" && !token.before.endsWith("."));
    // In IR text a value has a sigil, and a word without one is an operation or a block.
    const withSigil = words.filter((token) => token.text.startsWith("%"));
    for (const token of withSigil.length > 0 ? withSigil : words) {
      const value = values.get(bare(token.text));
      if (value) Object.assign(token, { kind: "value", id: value.id, keys: value.keys });
    }
  }
}

function listAt(map, key) {
  if (!map.has(key)) map.set(key, []);
  return map.get(key);
}

/** For each of the user's values, the instructions that the rows which use it came from. */
function usersIn(column) {
  const users = new Map();
  for (const row of column.rows) {
    for (const token of row.tokens.filter((token) => token.id && !token.isDefinition)) {
      for (const key of token.keys) listAt(users, key).push(...row.keys.slice(0, 1));
    }
  }
  return users;
}

function buildFunction(data) {
  const columns = data.columns.map(buildColumn);
  const [source, ir] = columns;
  linkSource(source, ir);
  // Selection folds one instruction into another, which then uses the operands of both.
  const selected = columns.find((column) => column.title === "select");
  return { ...data, columns, users: usersIn(ir), machineUsers: usersIn(selected) };
}

