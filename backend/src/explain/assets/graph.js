// Draws a control-flow graph in layers, by Sugiyama's method: turn the back edges round, give each
// block a layer, thread long edges through the layers between, order each layer, and then place it.

const MAX_EDGES = 600;
const [NODE_HEIGHT, LAYER_GAP, NODE_GAP, GRAPH_MARGIN] = [22, 26, 12, 14];
const [NAME_LENGTH, CHARACTER_WIDTH] = [14, 6.7];
const SWEEPS = 8;
/** A graph shrinks by at most this much to fit its panel, and scrolls after that. */
const SMALLEST_SCALE = 0.7;

const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;

function graphOf(blocks) {
  const nodes = blocks.map((block) => {
    const name = [...block.name];
    const label = name.length > NAME_LENGTH ? `${name.slice(0, NAME_LENGTH - 1).join("")}…` : block.name;
    const width = Math.max(34, Math.min(name.length, NAME_LENGTH) * CHARACTER_WIDTH + 16);
    return { block, label, width, layer: 0, out: [], above: [], below: [] };
  });
  const byNumber = new Map(nodes.map((node) => [node.block.id, node]));
  const all = nodes.flatMap((from) => {
    const { targets, branches } = from.block;
    const sense = (index) => (branches && targets.length === 2 ? ["true", "false"][index] : "");
    return targets.map((target, index) => ({ from, to: byNumber.get(target), sense: sense(index) }));
  });
  const edges = all.filter((edge) => edge.to).slice(0, MAX_EDGES);
  for (const edge of edges) edge.from.out.push(edge);
  return { nodes, edges, hasAllEdges: edges.length === all.length };
}

/** Marks the back edges, and gives the nodes in reverse postorder. */
function search(nodes) {
  const [finished, seen, open] = [[], new Set(), new Set()];
  for (const root of nodes) {
    if (seen.has(root)) continue;
    const stack = [[root, root.out.length]];
    seen.add(root);
    open.add(root);
    while (stack.length > 0) {
      const top = stack.at(-1);
      const edge = top[0].out[--top[1]];
      if (!edge) {
        open.delete(top[0]);
        finished.push(stack.pop()[0]);
      } else if (open.has(edge.to)) {
        edge.isBack = true;
      } else if (!seen.has(edge.to)) {
        seen.add(edge.to);
        open.add(edge.to);
        stack.push([edge.to, edge.to.out.length]);
      }
    }
  }
  return finished.reverse();
}

/** Gives the layers, and each edge its `route` from the top down, which has a point in each layer. */
function layered(nodes, edges) {
  const order = search(nodes);
  for (const node of order) {
    for (const { to } of node.out.filter((edge) => !edge.isBack)) to.layer = Math.max(to.layer, node.layer + 1);
  }
  const layers = [];
  const add = (node) => (layers[node.layer] ??= []).push(node);
  order.forEach(add);
  for (const edge of edges.filter(({ from, to }) => from !== to)) {
    const [upper, lower] = edge.isBack ? [edge.to, edge.from] : [edge.from, edge.to];
    edge.route = [upper];
    for (let layer = upper.layer + 1; layer <= lower.layer; layer++) {
      const next = layer === lower.layer ? lower : { layer, width: 0, above: [], below: [] };
      if (next !== lower) add(next);
      edge.route.at(-1).below.push(next);
      next.above.push(edge.route.at(-1));
      edge.route.push(next);
    }
  }
  return layers;
}

/** Orders each layer by the mean position of its neighbours, which removes most crossings. */
function untangle(layers) {
  const number = (layer) => layer.forEach((node, index) => (node.x = index - layer.length / 2));
  layers.forEach(number);
  for (let sweep = 0; sweep <= SWEEPS; sweep++) {
    const side = sweep % 2 ? "below" : "above";
    for (const layer of sweep % 2 ? layers.toReversed() : layers) {
      for (const node of layer) node.wanted = node[side].length ? mean(node[side].map((it) => it.x)) : node.x;
      number(layer.sort((a, b) => a.wanted - b.wanted));
    }
  }
}

/** Moves a layer's nodes as near to where they want to be as their order and their widths allow. */
function pack(layer) {
  const runs = [];
  let offset = 0;
  for (const node of layer) {
    node.offset = offset + node.width / 2;
    offset += node.width + NODE_GAP;
    // Neighbours that would overlap become one run, which goes to the mean of their wishes.
    let run = { count: 1, sum: node.wanted - node.offset };
    while (runs.length > 0 && runs.at(-1).sum / runs.at(-1).count > run.sum / run.count) {
      const earlier = runs.pop();
      run = { count: earlier.count + run.count, sum: earlier.sum + run.sum };
    }
    runs.push(run);
  }
  const shifts = runs.flatMap(({ count, sum }) => Array(count).fill(sum / count));
  layer.forEach((node, index) => Object.assign(node, { index, x: shifts[index] + node.offset }));
}

/** Makes a long edge straight, where the nodes on both sides of it leave room. */
function straighten(layers, edges) {
  const fits = (point, x) => {
    const layer = layers[point.layer];
    const [left, right] = [-1, 1].map((side) => layer[point.index + side]);
    return !(left?.x + left?.width / 2 + NODE_GAP > x + 0.5 || right?.x - right?.width / 2 - NODE_GAP < x - 0.5);
  };
  for (const points of edges.map((edge) => edge.route?.slice(1, -1) ?? [])) {
    const xs = points.map((point) => point.x);
    const x = [mean(xs), Math.max(...xs), Math.min(...xs)].find((x) => points.every((point) => fits(point, x)));
    for (const point of points) point.x = x ?? point.x;
  }
}

function place(layers, edges) {
  for (let sweep = 0; sweep < 3 * SWEEPS; sweep++) {
    for (const layer of sweep % 2 ? layers.toReversed() : layers) {
      for (const node of layer) {
        const neighbours = [...node.above, ...node.below];
        node.wanted = neighbours.length ? mean(neighbours.map((it) => it.x)) : node.x;
      }
      pack(layer);
    }
  }
  straighten(layers, edges);
  const all = layers.flat();
  const left = all.reduce((least, node) => Math.min(least, node.x - node.width / 2), Infinity);
  for (const node of all) {
    node.x += 2 * GRAPH_MARGIN - left;
    node.y = GRAPH_MARGIN + node.layer * (NODE_HEIGHT + LAYER_GAP);
  }
  const right = all.reduce((most, node) => Math.max(most, node.x + node.width / 2), 0);
  return [right + 2 * GRAPH_MARGIN, layers.length * (NODE_HEIGHT + LAYER_GAP) - LAYER_GAP + 2 * GRAPH_MARGIN];
}

/** Spreads the ends of the edges along the top and the bottom of each node, so that they do not cross. */
function assignPorts(nodes, edges) {
  const routed = edges.filter((edge) => edge.route);
  for (const node of nodes) {
    for (const [port, end, next] of [["start", 0, 1], ["end", -1, -2]]) {
      const own = routed.filter((edge) => edge.route.at(end) === node);
      own.sort((a, b) => a.route.at(next).x - b.route.at(next).x);
      const step = Math.min(14, (node.width - 8) / own.length);
      own.forEach((edge, index) => (edge[port] = node.x + (index - (own.length - 1) / 2) * step));
    }
  }
}

function drawEdge({ from, route, start, end, isBack, sense }) {
  let path, arrow;
  if (route) {
    let [x, y] = [start, route[0].y + NODE_HEIGHT];
    path = `M${x},${y}`;
    arrow = `${x},${y} ${x - 3.5},${y + 6} ${x + 3.5},${y + 6}`;
    for (const node of route.slice(1)) {
      const [next, middle] = [node.block ? end : node.x, y + LAYER_GAP / 2];
      // An edge is straight where it meets a block, and as smooth as it can be between layers.
      const [top, bottom] = node.block ? [node.y - 4, node.y] : [node.y, node.y + NODE_HEIGHT];
      path += ` C${x},${middle} ${next},${middle - 2} ${next},${top} V${bottom}`;
      [x, y] = [next, bottom];
    }
    if (!isBack) arrow = `${x},${y} ${x - 3.5},${y - 6} ${x + 3.5},${y - 6}`;
  } else {
    const [x, y] = [from.x + from.width / 2, from.y + NODE_HEIGHT / 2];
    path = `M${x},${y + 6} c20,5 20,-15 4,-12`;
    arrow = `${x},${y - 6} ${x + 6},${y - 9.5} ${x + 6},${y - 2.5}`;
  }
  const title = svg("title", {}, [sense && `if ${sense}`, isBack && "back edge"].filter(Boolean).join(", "));
  return svg("g", { class: `edge ${sense}${isBack ? " back" : ""}` }, title, svg("path", { d: path }), svg("polygon", { points: arrow }));
}

/** Draws the blocks of `column` into `panel`. It gives each its `node`, and calls `onClick` with it. */
function drawGraph(panel, column, onClick) {
  const { nodes, edges, hasAllEdges } = graphOf(column.blocks);
  const layers = layered(nodes, edges);
  untangle(layers);
  const [width, height] = place(layers, edges);
  assignPorts(nodes, edges);
  const picture = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img" }, ...edges.map(drawEdge));
  picture.ariaLabel = `${counted(nodes.length, "block")} and ${counted(edges.length, "edge")}`;
  picture.style.width = `clamp(${width * SMALLEST_SCALE}px, 100%, ${width}px)`;
  for (const { block, label, width, x, y } of nodes) {
    block.node = svg(
      "g",
      { class: `node${block.isCold ? " cold" : ""}` },
      svg("title", {}, `${block.name}${block.isCold ? ", cold" : ""}`),
      svg("rect", { x: x - width / 2, y, width, height: NODE_HEIGHT, rx: 5 }),
      svg("text", { x, y: y + NODE_HEIGHT / 2 }, label),
    );
    block.node.addEventListener("click", (event) => onClick(block, event));
    picture.append(block.node);
  }
  panel.replaceChildren(picture);
  if (column.blocksLeftOut > 0) {
    const shown = counted(nodes.length, "block") + (edges.length === MAX_EDGES ? ` and ${MAX_EDGES} edges` : "");
    panel.prepend(leftOutNote(`The first ${shown} are drawn. Left out: ${counted(column.blocksLeftOut, "block")}.`));
  } else if (!hasAllEdges) {
    panel.prepend(leftOutNote(`Only the first ${counted(edges.length, "edge")} are drawn.`));
  }
  panel.scrollTo(panel.scrollWidth * (nodes[0].x / width) - panel.clientWidth / 2, 0);
}

