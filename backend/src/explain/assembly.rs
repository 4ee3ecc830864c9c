//! The column of machine code, as the disassembler reads it.

use super::column::{Column, Key, Row, RowKind};
use crate::disassemble::{Piece, Printer, pieces, printer};
use crate::repr::*;
use idom_builder::engine::Program;

/// `image` holds one function, whose blocks are those of the column `layout`. `inlined` has the calls
/// that its origins name.
pub(super) fn list<P: Printer>(
    column: &mut Column,
    program: &Program,
    image: &Image,
    layout: &Column,
    inlined: &[Origin],
) {
    (column.blocks, column.blocks_left_out) = (layout.blocks.clone(), layout.blocks_left_out);
    let mut labels = layout.rows.iter().filter(|row| row.kind == RowKind::Label);
    let mut printer = printer::<P>(program, image);
    let keys = |origin| Key::chain(origin, |call| inlined[call.index()]);
    for noted in notes::routines(image.notes()) {
        let (mut origin, mut starts_stubs) = (None, false);
        for (at, piece) in pieces(&mut printer, image, &noted) {
            let placed = |row| Row { margin: format!("{at:#x}"), ..row };
            match piece {
                Piece::Inst(text, trap) => {
                    if std::mem::take(&mut starts_stubs) {
                        column.add(|| Row::new(RowKind::Heading, "out of line"));
                    }
                    column.add(|| {
                        placed(match trap {
                            Some((kind, origin)) => {
                                Row::code(format_args!("  {text}  // {kind}"), keys(Some(origin)))
                            }
                            None => Row::code(format_args!("  {text}"), keys(origin)),
                        })
                    });
                }
                Piece::Data(bytes) => {
                    let text = format_args!("{bytes} bytes of constants and tables");
                    column.add(|| placed(Row::new(RowKind::Note, text)));
                }
                Piece::Note(Note::Placed) => {
                    origin = None;
                    match labels.next() {
                        Some(label) => column.add(|| label.clone()),
                        None => column.add(|| Row::new(RowKind::Note, "the next block")),
                    }
                }
                Piece::Note(Note::Inst(next)) => origin = Some(next),
                Piece::Note(Note::Stubs) => (origin, starts_stubs) = (None, true),
                Piece::Note(_) => {}
            }
        }
    }
}
