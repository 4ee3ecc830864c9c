// One column on the page, with its tile in the list of stages. Its rows are made when it first opens.

/** A column starts as wide as most of its rows, within these many characters. */
const [NARROWEST, WIDEST] = [30, 62];
const PAGE_ROWS = 20;
/** Rows come in groups, and the browser lays out only the groups that are in view. */
const GROUP_ROWS = 100;

class ColumnView {
  /** `page` is told when something is chosen, and when the reader turns to this column. */
  constructor(column, page, slowest) {
    Object.assign(this, { column, page, cursor: undefined, isDrawn: false });
    const { title, about, nanoseconds, isChanged, syntax, rows } = column;
    const time = nanoseconds === null ? "" : duration(nanoseconds);
    const state = isChanged ? "" : " unchanged";
    this.counts = [0, 1].map(() => html("span", { class: "count" }));

    const details = [time, isChanged ? "" : "unchanged"].filter(Boolean).join(" · ");
    this.head = html("button", { class: "head" }, html("b", {}, title), html("small", {}, details), this.counts[0]);
    this.sheet = html("div", { class: "sheet" });
    this.body = html("div", { class: "rows", tabindex: 0, role: "listbox", "aria-label": title }, this.sheet);
    const attributes = { class: `column ${syntax}${state}`, "data-title": title };
    this.node = html("section", attributes, this.head, html("p", { class: "about" }, about), this.body);

    const margin = Math.max(0, ...rows.map((row) => row.margin.length));
    const lengths = rows.map((row) => row.text.length).sort((a, b) => a - b);
    const usual = lengths[Math.floor(lengths.length * 0.96)] ?? 0;
    const characters = Math.min(Math.max(usual + margin + 1, NARROWEST), WIDEST);
    this.node.style.setProperty("--margin", `${margin && margin + 1}ch`);
    this.node.style.setProperty("--width", `${Math.ceil(characters * 7.3) + 30}px`);

    const bar = html("i");
    bar.style.width = `${(100 * (nanoseconds ?? 0)) / slowest}%`;
    const size = html("small", {}, time || counted(rows.length + column.rowsLeftOut, "line"));
    this.tile = html("button", { class: `stage${state}`, title: about }, html("b", {}, title), size, bar, this.counts[1]);

    this.head.addEventListener("click", () => this.setOpen(!this.isOpen));
    this.tile.addEventListener("click", () => {
      this.setOpen(true);
      this.focus();
    });
    this.body.addEventListener("click", (event) => this.onClick(event));
    this.body.addEventListener("keydown", (event) => this.onKey(event));
    this.body.addEventListener("focus", () => {
      if (!this.cursor && this.body.matches(":focus-visible")) this.moveTo(bestMatch(column) ?? rows[0]);
    });
    this.node.addEventListener("focusin", () => page.turnTo(this));
  }

  setOpen(isOpen) {
    const opens = isOpen && !this.isOpen;
    this.isOpen = isOpen;
    this.node.hidden = false;
    this.node.classList.toggle("collapsed", !isOpen);
    this.head.setAttribute("aria-expanded", isOpen);
    if (opens && !this.isDrawn) this.draw();
    if (opens) this.showMatch();
  }

  draw() {
    const { rows, rowsLeftOut, index } = this.column;
    for (const row of rows) {
      const isInert = row.kind !== "label" && row.keys.length + row.values.length === 0;
      const kind = `row ${row.kind}${isInert ? " inert" : ""}`;
      row.node = html("div", { class: kind, id: `row-${index}-${row.index}`, role: "option", "data-margin": row.margin });
      if (row.tokens.length === 0) row.node.append(row.text);
      let plain = "";
      for (const token of row.tokens) {
        plain += token.before;
        if (token.kind === "word") {
          plain += token.text;
        } else {
          row.node.append(plain, (token.node = html("span", { class: token.kind }, token.text)));
          plain = "";
        }
      }
      row.node.append(plain);
      if (row.index % GROUP_ROWS === 0) {
        const group = this.sheet.appendChild(html("div", { class: rows.length > GROUP_ROWS ? "group" : "" }));
        group.style.setProperty("--rows", Math.min(GROUP_ROWS, rows.length - row.index));
      }
      this.sheet.lastChild.append(row.node);
    }
    if (rows.length === 0) this.sheet.append(html("p", { class: "note" }, "This left the function as it was."));
    if (rowsLeftOut > 0) {
      const text = `The first ${counted(rows.length, "line")} are shown. Left out: ${counted(rowsLeftOut, "line")}.`;
      this.node.append(leftOutNote(text));
    }
    this.isDrawn = true;
    this.repaint();
  }

  /** Shows what `markColumn` has found. */
  repaint() {
    const { rows, matches } = this.column;
    for (const count of this.counts) {
      count.textContent = matches.length > 99 ? "99+" : matches.length || "";
      paint(count, this.page.choices.at(-1));
    }
    for (const row of this.isDrawn ? rows : []) {
      const isSolid = Boolean(row.choice) && !row.isFaint;
      paint(row.node, row.choice);
      row.node.classList.toggle("faint", Boolean(row.choice) && row.isFaint);
      if (isSolid || row.node.ariaSelected === "true") row.node.ariaSelected = isSolid;
      for (const token of row.tokens) if (token.id) paint(token.node, token.choice);
    }
  }

  /** Scrolls to the latest choice, unless that is in view already. */
  showMatch() {
    const row = bestMatch(this.column);
    if (!row || !this.isOpen) return;
    const view = this.body.getBoundingClientRect();
    const { top, bottom } = row.node.getBoundingClientRect();
    if (top < view.top || bottom > view.bottom - 16) this.body.scrollTop += top - view.top - view.height / 3;
  }

  /** Brings the column into view, and gives it the keyboard. */
  focus() {
    this.page.reveal(this);
    (this.isOpen ? this.body : this.head).focus({ preventScroll: true });
    if (this.isOpen) this.moveTo(bestMatch(this.column) ?? this.cursor ?? this.column.rows[0]);
  }

  moveTo(row) {
    if (!row) return;
    this.cursor?.node.classList.remove("cursor");
    this.cursor = row;
    row.node.classList.add("cursor");
    this.body.setAttribute("aria-activedescendant", row.node.id);
    const view = this.body.getBoundingClientRect();
    const { top, bottom } = row.node.getBoundingClientRect();
    this.body.scrollTop += Math.min(top - view.top, 0) + Math.max(bottom - view.top - this.body.clientHeight, 0);
  }

  choose(row, token, event) {
    const { func } = this.page;
    if (token) this.page.choose(chooseToken(func, row, token), event, token.kind === "target" ? undefined : this);
    else if (!row.node.classList.contains("inert")) this.page.choose(chooseRow(func, row), event, this);
  }

  onClick(event) {
    const node = event.target.closest(".row");
    // A drag that selects text is for copying it. Shift and a click also select, but only by the way.
    if (event.shiftKey) getSelection().removeAllRanges();
    if (!node || !getSelection().isCollapsed) return;
    const row = this.column.rows.find((row) => row.node === node);
    this.moveTo(row);
    this.choose(row, row.tokens.find((token) => token.id && token.node === event.target), event);
  }

  onKey(event) {
    const { rows, matches } = this.column;
    const row = this.cursor ?? rows[0];
    if (!row || event.ctrlKey || event.metaKey || event.altKey) return;
    const move = (step) => this.moveTo(rows[Math.min(Math.max(row.index + step, 0), rows.length - 1)]);
    const chooseLine = () => this.choose(row, undefined, event);
    const chooseValue = () => {
      const values = [...new Map(row.tokens.filter((it) => it.kind === "value").map((it) => [it.id, it])).values()];
      const latest = this.page.choices.at(-1);
      const current = values.findIndex((token) => token.id === latest?.id && token.text === latest.title);
      if (values.length > 0) this.choose(row, values[(current + 1) % values.length], event);
    };
    const action = {
      ArrowDown: () => move(1),
      ArrowUp: () => move(-1),
      PageDown: () => move(PAGE_ROWS),
      PageUp: () => move(-PAGE_ROWS),
      Home: () => move(-Infinity),
      End: () => move(Infinity),
      Enter: chooseLine,
      " ": chooseLine,
      v: chooseValue,
      V: chooseValue,
      n: () => this.moveTo(matches.find((each) => each.index > row.index) ?? matches[0]),
      p: () => this.moveTo(matches.findLast((each) => each.index < row.index) ?? matches.at(-1)),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}

