//! Whether control can come out of code that is checked already.
//!
//! `{ return 1; 2 }` ends, and yet it does not diverge: as in Rust, it has the type of its tail,
//! which may be all that decides the type of a literal.

use crate::ast::{Kind, Node, Stmt};

pub fn ends(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Expr(expr) | Stmt::Let(_, expr, _) if expr_ends(expr))
}

fn expr_ends(expr: Node) -> bool {
    expr.diverges.get()
        || match &expr.kind {
            Kind::Block(stmts, Some(tail)) => stmts.iter().any(ends) || expr_ends(tail),
            Kind::Unsafe(body) => expr_ends(body),
            Kind::Region(exits, body) => !exits.has_break.get() && expr_ends(body),
            Kind::If(clauses, Some(last)) => {
                expr_ends(last) && clauses.iter().all(|(_, body)| expr_ends(body))
            }
            Kind::Match(_, arms) => arms.iter().all(|arm| expr_ends(arm.body)),
            Kind::HostIf(arms) | Kind::HostMatch(_, arms) => {
                arms.iter().all(|arm| expr_ends(arm.body))
            }
            _ => false,
        }
}
