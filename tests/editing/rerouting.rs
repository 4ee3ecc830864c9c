//! Availability while edges change, beside a search of the graph that the changes describe.

use idom::edit::{At, BlockRef, EdgeRef, Editor};
use idom::{Block, Error, Func, Module, TrapKind, Value};

/// The program points of a function. Point 0 is its entry.
struct Points(Vec<Vec<usize>>);

impl Points {
    /// A new point, which takes over the successors of `before`.
    fn insert_after(&mut self, before: usize) -> usize {
        let new = self.0.len();
        let successors = std::mem::replace(&mut self.0[before], vec![new]);
        self.0.push(successors);
        new
    }

    /// A new point, which is one more successor of `from`.
    fn fork(&mut self, from: usize, successors: Vec<usize>) -> usize {
        self.0.push(successors);
        let new = self.0.len() - 1;
        self.0[from].push(new);
        new
    }

    fn dominates(&self, above: usize, below: usize) -> bool {
        let (mut seen, mut stack) = (vec![false; self.0.len()], vec![0]);
        while let Some(point) = stack.pop() {
            if point != above && !std::mem::replace(&mut seen[point], true) {
                stack.extend(&self.0[point]);
            }
        }
        !seen[below]
    }
}

/// An edit and its model. A block's number is also that of the point where it starts.
struct Model<'e, 'f> {
    e: &'e mut Editor<'f>,
    random: fastrand::Rng,
    points: Points,
    blocks: Vec<BlockRef<'f>>,
    /// Each edge, and the last point on it.
    edges: Vec<(EdgeRef<'f>, usize)>,
    /// Each value, and the point that defines it.
    values: Vec<(Value<'f, 'f>, usize)>,
}

fn fresh<'f>(b: &mut Block<'f, 'f>) -> Value<'f, 'f> {
    b.value(0i64).into_dyn()
}

impl<'e, 'f> Model<'e, 'f> {
    fn new(e: &'e mut Editor<'f>, random: fastrand::Rng) -> Result<Self, Error> {
        let blocks = Vec::from_iter(e.blocks());
        let (mut points, mut edges) = (Points(vec![Vec::new(); blocks.len()]), Vec::new());
        let mut values = Vec::new();
        for (number, &block) in blocks.iter().enumerate() {
            for edge in e.edges(block) {
                edges.push((edge, points.fork(number, vec![e.target(edge).id().index()])));
            }
            values.push((e.at(At::Start(block), fresh)?, points.insert_after(number)));
        }
        Ok(Model { e, random, points, blocks, edges, values })
    }

    fn change(&mut self) -> Result<(), Error> {
        let target = self.random.usize(1..self.blocks.len());
        let (label, edge) =
            (self.e.label(self.blocks[target]), self.random.usize(..self.edges.len()));
        let (value, point) = self.values[self.random.usize(..self.values.len())];
        let at = At::After(self.e.definition(value)?);
        match self.random.u32(..12) {
            0..5 => {
                let (edge, last) = self.edges[edge];
                self.e.redirect(edge, self.blocks[target], &[])?;
                self.points.0[last] = vec![target];
            }
            5..7 => {
                let (edge, last) = &mut self.edges[edge];
                let on_edge = self.points.insert_after(*last);
                self.values.push((self.e.at(At::Edge(*edge), fresh)?, on_edge));
                *last = self.points.insert_after(on_edge);
            }
            7..9 => {
                let ret = self.e.return_label();
                let known = self.e.predecessors(self.blocks[target]);
                let made = self.e.at(at, |b| {
                    b.jump_if(true, label, []);
                    let between = fresh(b);
                    b.jump_if(true, ret, []);
                    between
                })?;
                let between = self.points.insert_after(point);
                let exit = self.points.insert_after(point);
                let last = self.points.fork(exit, vec![target]);
                let mut edges = self.e.predecessors(self.blocks[target]).into_iter();
                self.edges
                    .extend(edges.find(|edge| !known.contains(edge)).map(|edge| (edge, last)));
                self.values.push((made, between));
            }
            9 => {
                let (before, after) = self.e.at(at, |b| {
                    let before = fresh(b);
                    b.take().jump(label, []);
                    (before, fresh(b))
                })?;
                let dead = self.points.insert_after(point);
                let last = self.points.insert_after(point);
                self.points.0[last] = vec![target];
                self.values.extend([(before, last), (after, dead)]);
            }
            10 if self.random.bool() => {
                self.e.at(at, |b| b.take().trap(TrapKind::Unreachable))?;
                self.points.insert_after(point);
                self.points.0[point].clear();
            }
            _ => self.values.push((self.e.at(at, fresh)?, self.points.insert_after(point))),
        }
        Ok(())
    }

    /// Gives the answer, which the model agrees with.
    fn ask(&mut self) -> Result<bool, Error> {
        let [(value, above), (other, below)] =
            [(); 2].map(|()| self.values[self.random.usize(..self.values.len())]);
        let is_available = self.e.is_available(value, At::After(self.e.definition(other)?))?;
        assert_eq!(is_available, self.points.dominates(above, below), "{above} at {below}");
        Ok(is_available)
    }
}

/// A function whose blocks mostly lead to the next few, so that its dominator tree is deep.
fn random_function(module: &Module, random: &mut fastrand::Rng) -> Result<Func<bool, ()>, Error> {
    let func = module.declare::<bool, ()>("f");
    module.define_graph(func, |graph, entry, condition, ret| {
        let count = random.usize(3..30);
        let (labels, blocks): (Vec<_>, Vec<_>) =
            (0..count).map(|_| graph.block(&[])).map(|made| (made.0, made.1)).unzip();
        // The editor searches for longer in a larger function before it computes the tree again.
        (0..random.usize(..2000)).for_each(|_| _ = entry.not(condition));
        entry.jump(labels[0], []);
        for (index, block) in blocks.into_iter().enumerate() {
            let Some(&next) = labels.get(index + 1) else { return block.jump(ret, ()) };
            let near = index.saturating_sub(2)..count.min(index + 4);
            let choices = if random.u8(..5) == 0 { 0..count } else { near };
            let other = labels[random.usize(choices)];
            block.branch(condition, (other, []), (next, []));
        }
    })?;
    Ok(func)
}

#[test]
fn availability_follows_every_change_of_an_edge() -> Result<(), Error> {
    let mut answers = [0; 2];
    for seed in 0..100 {
        println!("seed {seed}");
        let (module, mut random) = (Module::new(), fastrand::Rng::with_seed(seed));
        module.edit(random_function(&module, &mut random)?, |e| {
            let mut model = Model::new(e, random)?;
            for _ in 0..20 {
                model.change()?;
                for _ in 0..model.random.usize(..25) {
                    answers[usize::from(model.ask()?)] += 1;
                }
            }
            Ok(())
        })?;
    }
    assert!(answers.iter().all(|&count| count > 5000), "{answers:?}");
    Ok(())
}
