//! What a decision may read.

use crate::scheduler::backlog::Backlog;
use crate::scheduler::ledger::Ledger;
use crate::scheduler::lines::Lines;
use crate::scheduler::meter::Steps;

/// Who uses what, who wants what, and in which order. Nothing can be changed through it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub ledger: &'a Ledger,
    pub backlog: &'a Backlog,
    pub lines: &'a Lines,
}

impl View<'_> {
    /// The steps that the scheduler has taken so far.
    pub fn steps(self) -> Steps {
        self.ledger.steps() + self.backlog.meter().read()
    }
}
