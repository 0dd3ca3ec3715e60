//! What a decision may read.

use crate::scheduler::backlog::Backlog;
use crate::scheduler::ids::AskId;
use crate::scheduler::ledger::Ledger;
use crate::scheduler::lines::Lines;
use crate::scheduler::meter::Steps;
use crate::scheduler::neighbours::{Company, Neighbourhood};

/// Who uses what, who wants what, and in which order. Nothing can be changed through it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub ledger: &'a Ledger,
    pub backlog: &'a Backlog,
    pub lines: &'a Lines,
}

impl<'a> View<'a> {
    /// The other pods that matter to the ask's next one, and the devices that it may have.
    pub fn neighbourhood(self, ask: AskId, company: Company<'a, '_>) -> Option<Neighbourhood<'a>> {
        let entry = &self.backlog.asks()[ask];
        self.ledger.neighbourhood_in(
            &entry.spec,
            Some(self.backlog.applications()[entry.application].queue),
            company,
        )
    }

    /// The steps that the scheduler has taken so far.
    pub fn steps(self) -> Steps {
        self.ledger.steps() + self.backlog.meter().read()
    }
}
