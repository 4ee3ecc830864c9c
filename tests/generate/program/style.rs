//! The statements and types that one program is made of.

use super::super::dice::Dice;
use super::super::operations::{
    ALL_SCALARS, ATOMICS, INTS, NUMBERS, SCALARS, lane_count, vector, vectors,
};
use super::body::Body;
use super::host::{Record, slice_params};
use idom::{Element, Layout, Ty};

/// What one program favours. Leaving some features out finds what using all of them hides.
pub struct Style {
    pub statements: Vec<Statement>,
    /// The scalars that it may use, and the one that it favours.
    scalars: &'static [Ty],
    favourite: Ty,
    /// The vector that it favours, and the most bytes that any may have. Half have no vectors.
    vectors: Option<(Ty, u32)>,
    has_atomics: bool,
    has_enums: bool,
    pub has_roots: bool,
    /// Whether most calls have a handler, and functions other than the main one throw.
    pub has_handlers: bool,
    /// Whether some divisions, indices and checks are left free to trap.
    pub takes_risks: bool,
}

type Statement = fn(&mut Body<'_, '_, '_>);

const STATEMENTS: [(Statement, usize); 22] = [
    (|body| body.operation(), 5),
    (|body| body.assorted(), 3),
    (|body| body.chain(), 4),
    (|body| body.repeat(), 2),
    (|body| body.widened(), 1),
    (|body| body.select(), 2),
    (|body| body.variable(), 2),
    (|body| body.observe_one(), 1),
    (|body| body.many_values(), 1),
    (|body| body.check(), 1),
    (|body| body.related_tests(), 2),
    (|body| body.checked_access(), 4),
    (|body| body.new_borrow(), 1),
    (|body| body.raw_access(), 4),
    (|body| body.new_region(), 1),
    (|body| body.bulk_access(), 1),
    (|body| body.call(), 2),
    (|body| body.accessor_calls(), 1),
    (|body| body.skipped_call(), 1),
    (|body| body.charge(), 1),
    (|body| body.diamond(), 2),
    (|body| body.counted_loop(), 2),
];

const VECTOR_STATEMENTS: [(Statement, usize); 2] =
    [(|body| body.shuffle(), 3), (|body| body.vector_access(), 3)];
const ATOMIC_STATEMENTS: [(Statement, usize); 1] = [(|body| body.atomic(), 3)];
const ENUM_STATEMENTS: [(Statement, usize); 2] =
    [(|body| body.enum_accesses(), 8), (|body| body.slice_view(), 5)];
const ROOT_STATEMENTS: [(Statement, usize); 4] = [
    (|body| body.root(), 24),
    (|body| body.collect(), 5),
    (|body| body.diamond(), 3),
    (|body| body.counted_loop(), 3),
];
const HANDLER_STATEMENTS: [(Statement, usize); 3] =
    [(|body| body.call(), 5), (|body| body.risky_call(), 6), (|body| body.throw(), 8)];

impl Style {
    pub fn choose(dice: &mut Dice<'_>) -> Style {
        let vectors = dice.one_in(2).then(|| {
            let most = dice.pick(&[16, 32, 32, 32, 64, 64, 128, 512]);
            let fitting = vectors().filter(|ty| ty.size().is_some_and(|size| size <= most));
            (dice.pick(&Vec::from_iter(fitting)), most)
        });
        let (has_atomics, has_i128) = (dice.one_in(3), dice.one_in(2));
        let scalars: &[Ty] = if has_i128 { &ALL_SCALARS } else { &SCALARS };
        let favourite = if has_i128 && dice.one_in(2) { Ty::I128 } else { dice.pick(scalars) };

        let mut table = STATEMENTS.to_vec();
        table.extend(VECTOR_STATEMENTS.into_iter().filter(|_| vectors.is_some()));
        table.extend(ATOMIC_STATEMENTS.into_iter().filter(|_| has_atomics));
        let has_handlers = dice.one_in(3);
        let mut statements = vec![STATEMENTS[0].0];
        for (statement, weight) in table {
            statements.extend(vec![statement; weight * dice.below(3)]);
        }
        for (statement, weight) in HANDLER_STATEMENTS.into_iter().filter(|_| has_handlers) {
            statements.extend(vec![statement; weight]);
        }
        let has_roots = dice.bytes_left().is_multiple_of(3);
        for (statement, weight) in ROOT_STATEMENTS.into_iter().filter(|_| has_roots) {
            statements.extend(vec![statement; weight]);
        }
        let has_enums = dice.bytes_left() % 4 == 1;
        for (statement, weight) in ENUM_STATEMENTS.into_iter().filter(|_| has_enums) {
            statements.extend(vec![statement; weight]);
        }
        Style {
            statements,
            scalars,
            favourite,
            vectors,
            has_atomics,
            has_enums,
            has_roots,
            has_handlers,
            takes_risks: dice.one_in(3),
        }
    }

    /// Whether the program may compute with a `ty`.
    pub fn allows(&self, ty: Ty) -> bool {
        match ty {
            Ty::Vector(_) => self.vectors.is_some_and(|(_, most)| ty.size() <= Some(most)),
            Ty::I128 => self.scalars.len() == ALL_SCALARS.len(),
            _ => true,
        }
    }

    pub fn scalar_ty(&self, dice: &mut Dice<'_>) -> Ty {
        if dice.one_in(2) { dice.pick(self.scalars) } else { self.favourite }
    }

    /// A scalar that fits a word.
    pub fn word_ty(&self, dice: &mut Dice<'_>) -> Ty {
        Some(self.scalar_ty(dice)).filter(|&ty| ty != Ty::I128).unwrap_or(Ty::I64)
    }

    /// A vector or a mask, if the program has any. Most have as many lanes, so that they meet.
    pub fn vector_ty(&self, dice: &mut Dice<'_>) -> Option<Ty> {
        let (favourite, _) = self.vectors?;
        let ty = match dice.below(8) {
            0..3 => favourite,
            3 | 4 => vector(Ty::Bool, lane_count(favourite)),
            5 | 6 => vector(dice.pick(&NUMBERS), lane_count(favourite)),
            _ => dice.pick(&Vec::from_iter(vectors())),
        };
        Some(if self.allows(ty) { ty } else { favourite })
    }

    /// A scalar, a vector or a mask.
    pub fn plain_ty(&self, dice: &mut Dice<'_>) -> Ty {
        self.vector_ty(dice).filter(|_| !dice.one_in(3)).unwrap_or_else(|| self.scalar_ty(dice))
    }

    pub fn result_ty(&self, dice: &mut Dice<'_>) -> Ty {
        self.vector_ty(dice).filter(|_| dice.one_in(2)).unwrap_or_else(|| dice.pick(self.scalars))
    }

    pub fn layout(&self, dice: &mut Dice<'_>) -> Layout {
        let leaf = match self.plain_ty(dice) {
            _ if self.has_atomics && dice.one_in(4) => Layout::atomic(dice.pick(&ATOMICS)),
            _ if self.has_enums && dice.one_in(3) => Ok(self.enum_layout(dice, 1)),
            ty @ Ty::Vector(vector) if !ty.is_mask() && dice.one_in(2) => Layout::vector(vector),
            ty => Layout::scalar(ty.lane()),
        };
        let leaf = leaf.unwrap();
        match dice.below(8) {
            5 => Record::layout().unwrap(),
            6 => Layout::array(leaf, dice.pick(&[3, 5])).unwrap(),
            7 => Layout::aligned_structure(&[leaf; 2], dice.pick(&[16, 64])).unwrap(),
            _ => leaf,
        }
    }

    /// A `char` or an enum, whose fields may hold enums `depth` levels down.
    pub fn enum_layout(&self, dice: &mut Dice<'_>, depth: usize) -> Layout {
        let tag = Some(dice.pick(&INTS)).filter(|&ty| self.allows(ty)).unwrap_or(Ty::I8);
        let keys: &[i128] = dice.pick(&[&[0, 1][..], &[2, 0, 1], &[5, -1, 6, 100], &[-128]]);
        let most = match dice.below(6) {
            0 => return Layout::char(),
            1 | 2 => 0,
            _ => 3,
        };
        let field = |dice: &mut Dice<'_>| {
            let leaf = match self.plain_ty(dice) {
                _ if depth > 0 && dice.one_in(3) => self.enum_layout(dice, depth - 1),
                ty @ Ty::Vector(vector) if !ty.is_mask() => Layout::vector(vector).unwrap(),
                ty => Layout::scalar(ty.lane()).unwrap(),
            };
            let reversed = [(leaf.size(), leaf), (0, leaf)];
            let made = match dice.below(8) {
                _ if leaf.size() > 64 => Ok(leaf),
                0 => Layout::array(leaf, 3),
                1 => Layout::placed_structure(&reversed, 1),
                _ => Ok(leaf),
            };
            made.unwrap()
        };
        let fields =
            keys.iter().map(|_| Vec::from_iter((0..dice.range(0..=most)).map(|_| field(dice))));
        let fields: Vec<_> = fields.collect();
        let variants = keys.iter().copied().zip(fields.iter().map(Vec::as_slice));
        Layout::enumeration(tag, &Vec::from_iter(variants)).unwrap()
    }

    pub fn any_ty(&self, dice: &mut Dice<'_>) -> Ty {
        match dice.below(12) {
            10 => dice.pick(&slice_params()),
            11 => dice.pick(&[Ty::Ref, Ty::RefMut, Ty::Slice, Ty::SliceMut])(self.layout(dice)),
            _ => self.plain_ty(dice),
        }
    }
}
