//! A function's blocks as Graphviz pictures.

use std::collections::HashSet;
use std::fmt::{self, Display, Write, from_fn};

const MARKED: &str = "#c01c28";
const FAINT: &str = "#77767b";

/// One line of a block, and whether an error points at it.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub text: String,
    pub is_marked: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub id: u32,
    pub name: String,
    pub rows: Vec<Row>,
    /// Each target, and when control goes there.
    pub edges: Vec<(u32, String)>,
    pub idom: Option<u32>,
    pub is_cold: bool,
}

/// The blocks of one function, to draw with Graphviz.
///
/// It comes from [`Module::diagram`](crate::Module::diagram), or from
/// [`Error::diagram`](crate::Error::diagram), where the lines at fault and the error's path are
/// red. A cold block is blue, and an unreachable one is dashed.
#[derive(Clone, Debug)]
pub struct Diagram {
    pub(crate) title: Row,
    /// The entry first.
    pub(crate) nodes: Vec<Node>,
    pub(crate) path: Vec<u32>,
}

impl Diagram {
    /// The control-flow graph, with each block's instructions, in the DOT language.
    pub fn control_flow(&self) -> String {
        let mut steps: HashSet<_> = self.path.windows(2).map(|step| (step[0], step[1])).collect();
        let mut edges = String::new();
        for node in &self.nodes {
            for (target, when) in &node.edges {
                let label = (!when.is_empty()).then(|| format!("label=< {}>", escaped(when)));
                let is_on_path = steps.remove(&(node.id, *target));
                let style = is_on_path.then(|| format!("color=\"{MARKED}\" penwidth=2.5"));
                let attributes: Vec<_> = label.into_iter().chain(style).collect();
                edges += &format!("    b{} -> b{target} [{}]\n", node.id, attributes.join(" "));
            }
        }
        self.graph(|node| node.rows.clone(), &edges)
    }

    /// The dominator tree, in the DOT language.
    pub fn dominator_tree(&self) -> String {
        let edge = |node: &Node| Some(format!("    b{} -> b{}\n", node.idom?, node.id));
        let edges: String = self.nodes.iter().filter_map(edge).collect();
        let rows = |node: &Node| {
            let is_marked = node.rows.iter().any(|row| row.is_marked);
            vec![Row { text: node.name.clone(), is_marked }]
        };
        self.graph(rows, &edges)
    }

    fn graph(&self, rows: impl Fn(&Node) -> Vec<Row>, edges: &str) -> String {
        let path: HashSet<_> = self.path.iter().collect();
        let graph = from_fn(|f| {
            let font = "fontname=\"monospace\" fontsize=11";
            writeln!(f, "digraph {{\n    graph [{font} labelloc=t label=<{}>]", self.title)?;
            writeln!(f, "    node [{font} shape=box margin=\"0.2,0.08\"]\n    edge [{font}]")?;
            for node in &self.nodes {
                write!(f, "    b{} [label=<", node.id)?;
                rows(node).iter().try_for_each(|row| write!(f, "{row}<br align=\"left\"/>"))?;
                f.write_char('>')?;
                if path.contains(&node.id) {
                    write!(f, " color=\"{MARKED}\" penwidth=2")?;
                } else if node.idom.is_none() && node.id != 0 {
                    write!(f, " color=\"{FAINT}\" style=dashed")?;
                }
                if node.is_cold && (node.idom.is_some() || node.id == 0) {
                    f.write_str(" style=filled fillcolor=\"#dbe9fa\"")?;
                }
                f.write_str("]\n")?;
            }
            writeln!(f, "{edges}}}")
        });
        graph.to_string()
    }
}

impl Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_marked {
            true => write!(f, "<font color=\"{MARKED}\">{}</font>", escaped(&self.text)),
            false => escaped(&self.text).fmt(f),
        }
    }
}

/// `text` inside an HTML-like label, where Graphviz also reads backslashes.
fn escaped(text: &str) -> impl Display {
    from_fn(move |f| {
        text.chars().try_for_each(|c| match c {
            '<' | '>' | '&' | '"' | '[' | ']' => write!(f, "&#{};", u32::from(c)),
            '\\' => f.write_str(r"\\"),
            _ => f.write_char(c),
        })
    })
}
