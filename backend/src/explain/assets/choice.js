// What the reader has chosen, and which rows and tokens that marks. It does not touch the page.

const COLOURS = 5;

/**
 * A choice marks the rows that came from one of `insts`, the tokens that hold one of `values`, and
 * the token or the row that has the given `id`. It always marks its own `rows`.
 */
function makeChoice(func, title, { insts = [], values = [], id, rows = [] }) {
  const usersBy = (map) => values.flatMap((key) => map.get(key) ?? []);
  const users = new Set(usersBy(func.users));
  const machineUsers = new Set([...users, ...usersBy(func.machineUsers)]);
  return { title, id, rows: new Set(rows), insts: new Set(insts), values: new Set(values), users, machineUsers };
}

/** The keys that a row stands for. Any later ones are the calls that it was inlined at. */
function ownKeys(row) {
  return row.column.syntax === "source" ? row.keys : row.keys.slice(0, 1);
}

function chooseRow(func, row) {
  if (row.kind === "label") return chooseBlock(func, row.members);
  const defined = row.values.flatMap(([, keys]) => keys);
  if (row.column.syntax === "source") {
    return makeChoice(func, row.text.trim(), { insts: row.keys, rows: [row] });
  }
  const id = row.values.length === 1 ? `${row.scope} ${row.values[0][0]}` : undefined;
  const insts = row.keys.length > 0 ? ownKeys(row) : defined;
  return makeChoice(func, row.text.trim(), { insts, values: defined, id, rows: [row] });
}

/** `rows` are those of the block, its label first. */
function chooseBlock(func, rows) {
  const [{ text, id }] = rows[0].tokens;
  return makeChoice(func, `block ${text}`, { insts: rows.flatMap(ownKeys), id, rows });
}

function chooseToken(func, row, token) {
  const { rows } = row.column.syntax === "source" ? func.columns[1] : row.column;
  if (token.kind === "block") {
    const label = rows.find((each) => each.kind === "label" && each.tokens[0].id === token.id);
    if (label) return chooseBlock(func, label.members);
  }
  const defines = (each) => each.id === token.id && each.isDefinition;
  const definition = rows.find((each) => each.tokens.some(defines));
  const insts = [...token.keys, ...(definition ? ownKeys(definition) : [])];
  return makeChoice(func, token.text, { insts, values: token.keys, id: token.id });
}

function chooseRemark(func, remark) {
  return makeChoice(func, remark.message, { insts: remark.keys });
}

/** `choices` after `choice` is made. To make one again is to take it back. */
function withChoice(choices, choice, keepsOthers) {
  const identity = (each) => JSON.stringify([each.title, each.id, [...each.insts]]);
  const others = choices.filter((each) => identity(each) !== identity(choice));
  if (others.length < choices.length) return others;
  const kept = keepsOthers ? others.slice(1 - COLOURS) : [];
  let colour = 0;
  while (kept.some((each) => each.colour === colour)) colour++;
  return [...kept, { ...choice, colour }];
}

/**
 * Sets the `choice` of each row and token of `column`, and lists the rows that show the latest one
 * in `column.matches`. Where no token shows a chosen value, the rows that use it are marked faintly.
 */
function markColumn(column, choices) {
  for (const row of column.rows) {
    row.choice = undefined;
    for (const token of row.tokens) token.choice = undefined;
  }
  column.matches = [];
  for (const choice of choices) {
    const matches = new Set();
    for (const row of column.rows) {
      for (const token of row.tokens) {
        if (token.id && (token.id === choice.id || token.keys.some((key) => choice.values.has(key)))) {
          token.choice = choice;
          matches.add(row);
        }
      }
    }
    const showsUsers = matches.size === 0 || column.syntax === "source";
    const users = column.syntax === "assembly" ? choice.machineUsers : choice.users;
    for (const row of column.rows) {
      const isOwn = choice.rows.has(row) || (row.id && row.id === choice.id);
      if (isOwn || row.keys.some((key) => choice.insts.has(key))) {
        Object.assign(row, { choice, isFaint: false });
        matches.add(row);
      } else if (showsUsers && !matches.has(row) && ownKeys(row).some((key) => users.has(key))) {
        if (!row.choice || row.isFaint) Object.assign(row, { choice, isFaint: true });
        matches.add(row);
      }
    }
    column.matches = column.rows.filter((row) => matches.has(row));
  }
}

/** The row of `column` that best shows the latest choice. */
function bestMatch(column) {
  return column.matches.find((row) => row.choice && !row.isFaint) ?? column.matches[0];
}

