//! Damages a good allocation, and sees the checker refuse it.

use crate::pipeline::tests::{Forms, find, sample};
use crate::repr::{
    Class, Def, FIRST, Inst, Move, Op, Place, RESULT, Reg, RegSet, Roles, SECOND, Sign, Slot,
    THIRD, TransferId,
};
use crate::target::{Host, Target};

/// What the checker says of an operand that is not where it is read, and of a broken role.
const MISSING: &str = "holds";
const BROKEN_ROLE: &str = "do not fit the roles";

fn check(forms: &Forms) -> Result<(), String> {
    super::check(forms, &Host::REGISTERS)
}

#[track_caller]
fn assert_refused(wanted: &str, damage: impl FnOnce(&mut Forms)) {
    let mut forms = sample();
    assert_eq!(check(&forms), Ok(()));
    damage(&mut forms);
    let fault = check(&forms).expect_err(wanted);
    assert!(fault.contains(wanted), "{fault}");
}

/// The instruction that computes the node of `op`.
fn inst(forms: &mut Forms, op: Op) -> &mut Inst {
    let value = find(&forms.lir, op);
    forms.machine.insts.iter_mut().find(|inst| inst.values[RESULT] == value).unwrap()
}

/// A register of `class` that holds nothing anywhere, and now counts as used.
fn spare(forms: &mut Forms, class: Class) -> Reg {
    let reg = (Host::REGISTERS.allowed[class] - forms.machine.used).last().unwrap();
    forms.machine.used.add(reg);
    reg
}

#[test]
fn an_operand_in_the_wrong_register_is_refused() {
    for (op, class) in [(Op::Mul, Class::Int), (Op::FloatAdd, Class::Float)] {
        for place in [RESULT, FIRST, SECOND] {
            assert_refused(MISSING, |forms| inst(forms, op).regs[place] = spare(forms, class));
        }
    }
    assert_refused(MISSING, |forms| inst(forms, Op::Sub).regs.swap(FIRST, SECOND));
    assert_refused(MISSING, |forms| {
        let call: TransferId = forms.lir[find(&forms.lir, Op::Call)].id();
        let pin = forms.lir.transfers[call].uses.start;
        forms.lir.pins[pin].reg = spare(forms, Class::Int);
    });
}

#[test]
fn a_dropped_move_is_refused() {
    let kinds: [fn(Move) -> bool; 3] = [
        |step| matches!((step.from, step.to), (Place::Reg(_), Place::Reg(_))),
        |step| matches!(step.to, Place::Home(_)),
        |step| matches!(step.from, Place::Home(_)),
    ];
    for is_of_kind in kinds {
        assert_refused(MISSING, |forms| {
            let moves = &mut forms.machine.moves;
            moves.remove(moves.iter().position(|entry| is_of_kind(entry.1)).unwrap());
        });
    }
    assert_refused(MISSING, |forms| {
        // The last edge brings the result.
        let moves = forms.machine.edges.iter_mut().rfind(|moves| !moves.is_empty()).unwrap();
        moves.end = moves.end.previous();
    });
}

#[test]
fn a_value_does_not_outlive_a_clobber_or_a_missing_slot() {
    assert_refused(MISSING, |forms| {
        let call: TransferId = forms.lir[find(&forms.lir, Op::Call)].id();
        forms.lir.transfers[call].clobbers = RegSet::ALL;
    });
    assert_refused(MISSING, |forms| forms.machine.slots.fill(Slot::NONE));
}

#[test]
fn a_result_in_a_register_that_it_may_not_have_is_refused() {
    let regs: [fn(&mut Forms) -> Reg; 3] = [
        |forms| spare(forms, Class::Float),
        |forms| {
            forms.machine.used = forms.machine.used | Host::REGISTERS.reserved;
            Host::REGISTERS.reserved.first().unwrap()
        },
        // The prologue would not know to save it.
        |forms| (Host::REGISTERS.allowed[Class::Int] - forms.machine.used).last().unwrap(),
    ];
    for reg in regs {
        assert_refused(BROKEN_ROLE, |forms| inst(forms, Op::Mul).regs[RESULT] = reg(forms));
    }
    assert_refused(BROKEN_ROLE, |forms| {
        inst(forms, Op::Div(Sign::Unsigned)).regs[RESULT] = spare(forms, Class::Int);
    });
}

#[test]
fn each_broken_role_is_refused() {
    let breaches: [fn(&mut Inst, Reg) -> Roles; 6] = [
        |_, other| Roles { def: Def::Fixed(other), ..Roles::FREE },
        |_, other| Roles { fixed_use: Some((SECOND, other)), ..Roles::FREE },
        |inst, _| Roles { clobbers: RegSet::of(&[inst.regs[SECOND]]), ..Roles::FREE },
        |inst, _| {
            inst.regs[RESULT] = inst.regs[SECOND];
            Roles { def: Def::ReusesFirst, ..Roles::FREE }
        },
        |inst, _| {
            inst.regs[THIRD] = inst.regs[FIRST];
            Roles { scratch: &[THIRD], ..Roles::FREE }
        },
        |inst, _| {
            inst.is_swapped = true;
            Roles::FREE
        },
    ];
    for breach in breaches {
        assert_refused(BROKEN_ROLE, |forms| {
            let other = spare(forms, Class::Int);
            let inst = inst(forms, Op::Sub);
            inst.roles = Box::leak(Box::new(breach(inst, other)));
        });
    }
    assert_refused(BROKEN_ROLE, |forms| {
        let inst = forms.machine.insts.iter_mut().find(|inst| inst.second_in_slot).unwrap();
        inst.roles = Box::leak(Box::new(Roles { takes_slot: false, ..*inst.roles }));
    });
}
