// The page as a whole: which function it shows, what is chosen, and the keys that work everywhere.

const MISSED_REMARKS = ["not_vectorised", "check_kept"];

/** Which columns each preset opens. */
const PRESETS = {
  ends: (column) => column.index < 2 || column.syntax === "assembly",
  changed: (column) => column.isChanged,
  all: () => true,
};

class Page {
  constructor(data) {
    Object.assign(this, { data, preset: "changed", choices: [], views: [] });
    byId("function").append(...data.functions.map(({ name }) => html("option", {}, name)));
    if (data.functionsLeftOut > 0) {
      const [shown, left] = [data.functions.length, data.functionsLeftOut].map((count) => counted(count, "function"));
      this.notice(`This page is full with the first ${shown}. Left out: ${left}. To see one, name it with --function, or pass it to Compiler::explain_with.`);
    }
    byId("theme").addEventListener("click", switchTheme);
    byId("help-button").addEventListener("click", () => byId("help").showModal());
    if (data.functions.length === 0) {
      this.notice("The module defines no function.");
      for (const node of document.querySelectorAll("main, #function, #presets, #side-button")) node.hidden = true;
      return;
    }
    byId("function").addEventListener("change", (event) => this.goTo(event.target.selectedIndex));
    byId("graph-stage").addEventListener("change", (event) => this.showGraph(this.func.columns[event.target.value]));
    byId("graph-size").addEventListener("click", resizeGraph);
    byId("side-button").addEventListener("click", toggleSide);
    for (const name in PRESETS) byId(`show-${name}`).addEventListener("click", () => this.usePreset(name));
    addEventListener("keydown", (event) => this.onKey(event));
    addEventListener("hashchange", () => this.show(this.addressed()));
    this.show(this.addressed());
  }

  notice(text) {
    Object.assign(byId("notice"), { textContent: text, hidden: false });
  }

  /** The address ends in the number of the function, so that a reload or a link keeps it. */
  addressed() {
    const index = Number(location.hash.slice(1));
    return index in this.data.functions ? index : 0;
  }

  goTo(index) {
    if (!(index in this.data.functions)) return;
    this.show(index);
    location.hash = index;
  }

  show(index) {
    if (index === this.index) return;
    const hadKeyboard = byId("columns").contains(document.activeElement);
    const func = buildFunction(this.data.functions[index]);
    Object.assign(this, { index, func, choices: [], current: undefined, graphed: undefined });
    document.title = `${func.name} · idom explain`;
    byId("function").selectedIndex = index;

    const times = func.columns.map((column) => column.nanoseconds ?? 0);
    const total = times.reduce((sum, time) => sum + time);
    const build = this.data.isDebugBuild ? " by a debug build of idom" : "";
    const facts = [this.data.target, `${counted(func.codeBytes, "byte")} of code`];
    byId("facts").textContent = [...facts, ...(total > 0 ? [`compiled in ${duration(total)}${build}`] : [])].join(" · ");

    for (const column of func.columns) markColumn(column, []);
    this.views = func.columns.map((column) => new ColumnView(column, this, Math.max(...times, 1)));
    byId("stages").replaceChildren(...this.views.map((view) => view.tile));
    byId("columns").replaceChildren(...this.views.map((view) => view.node));
    byId("columns").scrollLeft = 0;
    this.usePreset(this.preset);

    const graphs = func.columns.filter((column) => column.blocks.length > 0);
    byId("graph-stage").replaceChildren(...graphs.map(({ index, title }) => html("option", { value: index }, title)));
    this.showGraph(graphs[0]);
    this.listRemarks();
    this.repaint();
    if (hadKeyboard) this.views[1].focus();
  }

  usePreset(name) {
    this.preset = name;
    const hadKeyboard = byId("columns").contains(document.activeElement);
    // The ends alone are made to fit the window, so the rest do not even keep their titles.
    byId("columns").classList.toggle("fitted", name === "ends");
    for (const view of this.views) {
      view.setOpen(PRESETS[name](view.column));
      view.node.hidden = name === "ends" && !view.isOpen;
    }
    for (const each in PRESETS) byId(`show-${each}`).ariaPressed = each === name;
    if (hadKeyboard && !this.current.isOpen) this.views[1].focus();
  }

  showGraph(column) {
    if (column === this.graphed || column.blocks.length === 0) return;
    this.graphed = column;
    byId("graph-stage").value = column.index;
    drawGraph(byId("graph"), column, (block, event) => {
      if (block.rows.length > 0) this.choose(chooseBlock(this.func, block.rows), event, byId("graph"));
    });
    this.repaintGraph();
  }

  listRemarks() {
    const { remarks, remarksLeftOut } = this.func;
    this.remarks = remarks.map((remark) => {
      const { kind, location, message } = remark;
      const node = html(
        "button",
        { class: `remark${MISSED_REMARKS.includes(kind) ? " missed" : ""}`, title: location },
        html("small", {}, location.split(/[/\\]/).at(-1)),
        html("b", {}, kind.replaceAll("_", " ")),
        html("span", {}, ...message.split("`").map((part, index) => (index % 2 ? html("code", {}, part) : part))),
      );
      node.addEventListener("click", (event) => this.choose(chooseRemark(this.func, remark), event));
      return { ...remark, node };
    });
    byId("remarks").replaceChildren(...this.remarks.map(({ node }) => node));
    if (remarks.length === 0) byId("remarks").append(html("p", { class: "note" }, "There are none for this function."));
    if (remarksLeftOut > 0) byId("remarks").prepend(leftOutNote(`Left out: the last ${counted(remarksLeftOut, "remark")}.`));
  }

  /** The graph follows the column that the reader is in. */
  turnTo(view) {
    this.current = view;
    if (view.isOpen) this.showGraph(view.column);
  }

  /** Scrolls sideways to `view`. The last column may lie over the others. */
  reveal(view) {
    const [panel, last] = [byId("columns"), this.views.at(-1)];
    const [room, own] = [panel, view.node].map((node) => node.getBoundingClientRect());
    const isCovered = view !== last && getComputedStyle(last.node).position === "sticky";
    const right = room.right - (isCovered ? last.node.offsetWidth + 6 : 0);
    panel.scrollLeft += Math.min(own.left - room.left, Math.max(own.right - right, 0));
  }

  /** Every part of the page scrolls to `choice`, except the one that it was made in. */
  choose(choice, event, madeIn) {
    this.choices = withChoice(this.choices, choice, event.shiftKey || event.ctrlKey || event.metaKey);
    this.repaint();
    for (const view of this.views) if (view !== madeIn) view.showMatch();
    const block = this.graphed.blocks.find(({ node }) => node.dataset.colour === `${this.choices.at(-1)?.colour}`);
    if (madeIn !== byId("graph") && innerWidth > 800) block?.node.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  repaint() {
    for (const view of this.views) {
      markColumn(view.column, this.choices);
      view.repaint();
    }
    for (const { node, keys } of this.remarks) {
      paint(node, this.choices.findLast((choice) => keys.some((key) => choice.insts.has(key))));
    }
    this.repaintGraph();
    const chips = this.choices.map(({ title, colour }) => html("code", { "data-colour": colour }, title));
    const hint = chips.length
      ? "Shift and a click adds another. Esc clears."
      : "Click a value, a line or a block to follow it through every stage. Press ? for the keys.";
    byId("status").replaceChildren(...chips, hint);
  }

  repaintGraph() {
    for (const { node, rows } of this.graphed.blocks) {
      const defined = (row) => row.tokens.find((token) => token.isDefinition && token.choice)?.choice;
      const marks = rows.map((row) => (row.choice && !row.isFaint ? row.choice : defined(row)));
      paint(node, this.choices.findLast((choice) => marks.includes(choice)));
    }
  }

  onKey(event) {
    const isTyping = event.target instanceof HTMLSelectElement || byId("help").open;
    // Some keyboards need Alt, or AltGr, which counts as Control and Alt, to type a bracket.
    const isShortcut = event.metaKey || (event.altKey ? event.key.length > 1 : event.ctrlKey);
    if (isTyping || isShortcut) return;
    const step = (by) => {
      const rest = by > 0 ? this.views.slice((this.current?.column.index ?? -1) + 1) : this.views.slice(0, this.current?.column.index ?? 1).reverse();
      rest.find((view) => !view.node.hidden)?.focus();
    };
    const action = {
      ArrowLeft: () => step(-1),
      ArrowRight: () => step(1),
      Escape: () => {
        this.choices = [];
        this.repaint();
      },
      c: () => {
        this.current?.setOpen(!this.current.isOpen);
        this.current?.focus();
      },
      1: () => this.usePreset("ends"),
      2: () => this.usePreset("changed"),
      3: () => this.usePreset("all"),
      "[": () => this.goTo(this.index - 1),
      "]": () => this.goTo(this.index + 1),
      g: resizeGraph,
      s: toggleSide,
      t: switchTheme,
      "?": () => byId("help").showModal(),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}

function toggleSide() {
  byId("side-button").ariaPressed = !byId("side").toggleAttribute("hidden");
}

function resizeGraph() {
  byId("graph-size").ariaPressed = byId("side").classList.toggle("wide");
}

new Page(JSON.parse(byId("data").textContent));
