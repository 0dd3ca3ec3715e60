//! Until a reservation's applications ask, *placeholders* ask for them. Those are granted like any container
//! but have no pod. They make way once a real container fits in their room, or a preemption is planned for it.

use super::booked::{Booked, BookedRoom, is_hidden};
use super::{ApplicationSpec, AskSpec, ChargeId, Grant, Name, Resources, Scheduler};

impl Scheduler {
    /// Keeps what the placeholders of each size hold already.
    pub(super) fn with_placeholders(
        &mut self,
        path: &Name,
        room: BookedRoom,
        before: Option<Booked>,
    ) -> Booked {
        let (application, mut spare) =
            before.map(|before| (before.application, before.asks)).unwrap_or_else(|| {
                (
                    self.add_application(ApplicationSpec {
                        queue: path.clone(),
                        ..ApplicationSpec::default()
                    }),
                    Vec::new(),
                )
            });
        let mut asks = Vec::new();
        for (size, _) in &room.placeholders {
            let request = size.clone();
            let known = spare.iter().position(|(ask, _)| self.asks[*ask].spec.request == request);
            asks.push(known.map(|at| spare.remove(at)).unwrap_or_else(|| {
                let (partition, filter) = (room.partition.clone(), room.filter.clone());
                let spec = AskSpec { partition, request, filter, is_placeholder: true, ..AskSpec::default() };
                (self.add_ask(application, spec), Vec::new())
            }));
        }
        for (ask, mut held) in spare {
            self.release_all(&mut held, 0);
            self.remove_ask(ask);
        }
        let (queue, partition) =
            (self.applications[application].queue, self.partition_named(&room.partition));
        Booked { room, queue, partition, application, asks, have_made_way: false, tried: Default::default() }
    }

    /// The size of each kind of placeholder, and how many of it have found no room.
    pub fn unplaced(&mut self, path: &str) -> Vec<(Resources, u32)> {
        self.apply_changes();
        let asks = self
            .booked
            .get(path)
            .into_iter()
            .flat_map(|booked| booked.room.placeholders.iter().zip(&booked.asks));
        asks.map(|((size, _), (ask, _))| (size.clone(), self.asks[*ask].wanted)).collect()
    }

    /// Has the placeholders want what is left of the room to be cleared, and give up what they hold beyond it.
    pub(super) fn settle_placeholders(&mut self) {
        if self.booked.is_empty() || self.settled_at == self.version {
            return;
        }
        let mut all = std::mem::take(&mut self.booked);
        for booked in all.values_mut().filter(|booked| !booked.asks.is_empty()) {
            let account = self.partitions[booked.partition].accounts.get(&booked.queue);
            let real = account
                .map(|account| account.used.less(&self.applications[booked.application].used))
                .unwrap_or_default();
            booked.have_made_way &= !self.waiting_in(booked).is_empty();
            let mut left =
                if booked.have_made_way { Resources::default() } else { booked.room.cleared.less(&real) };
            for ((size, most), (ask, held)) in booked.room.placeholders.iter().zip(&mut booked.asks) {
                let count = size
                    .iter()
                    .map(|(resource, need)| left.get(&resource) / need)
                    .fold((*most).into(), i64::min) as u32;
                left -= &size.times(count);
                let pool = &self.pools[self.shapes[self.asks[*ask].shapes[0]].key.pool];
                let mut stranded: Vec<ChargeId> =
                    held.extract_if(.., |charge| !pool.contains(self.charges[*charge].node)).collect();
                self.release_all(&mut stranded, 0);
                self.release_all(held, count as usize);
                self.set_wanted(*ask, count - held.len() as u32);
            }
        }
        (self.booked, self.settled_at) = (all, self.version);
    }

    pub(super) fn release_all(&mut self, held: &mut Vec<ChargeId>, but: usize) {
        held.drain(but.min(held.len())..).for_each(|charge| self.release(charge));
    }

    /// A plan of preemption must see the room that they hold as free, and earmarks it if it is not enough.
    pub(super) fn make_way_for_all_who_wait(&mut self) {
        let paths = self
            .booked
            .iter()
            .filter(|(_, booked)| !self.waiting_in(booked).is_empty())
            .map(|(path, _)| path.clone());
        paths.collect::<Vec<Name>>().iter().for_each(|path| self.make_way(path));
    }

    fn make_way(&mut self, path: &Name) {
        if let Some(booked) =
            self.booked.get_mut(path).filter(|booked| !booked.have_made_way && !booked.asks.is_empty())
        {
            (booked.have_made_way, booked.tried) = (true, Default::default());
            self.version += 1;
            self.settle_placeholders();
        }
    }

    /// Grants a real ask room that placeholders hold, if that is enough for it.
    pub(super) fn hand_over(&mut self, path: &Name) -> Option<Vec<Grant>> {
        let waiting = self.waiting_in(&self.booked[path]);
        let booked = self.booked.get_mut(path).filter(|_| !waiting.is_empty())?;
        let held: Vec<ChargeId> = booked.asks.iter().flat_map(|(_, held)| held).copied().collect();
        if std::mem::replace(&mut booked.tried, (held.len(), waiting.clone())) == booked.tried {
            return None;
        }
        self.is_trial = true;
        held.iter().for_each(|charge| self.unbook(*charge));
        self.is_trial = false;
        let grants = waiting
            .into_iter()
            .find_map(|ask| self.is_next_grant_covered(ask)?.then(|| self.grant_with_own_room(ask, 1))?);
        self.is_trial = true;
        held.iter().for_each(|charge| self.book(*charge));
        self.is_trial = false;
        grants.inspect(|_| self.make_way(path))
    }

    /// Takes the grants, and says so, if they are to a placeholder.
    pub(super) fn keep_placeholders(&mut self, grants: &[Grant]) -> bool {
        let Some(first) = grants.first().filter(|grant| self.asks[grant.ask].spec.is_placeholder) else {
            return false;
        };
        let mut asks = self.booked.values_mut().flat_map(|booked| &mut booked.asks);
        asks.find(|(ask, _)| *ask == first.ask)
            .into_iter()
            .for_each(|(_, held)| held.extend(grants.iter().map(|grant| grant.charge)));
        true
    }

    pub(super) fn is_placeholder(&self, charge: ChargeId) -> bool {
        let payer =
            self.charges[charge].payer.as_ref().filter(|payer| is_hidden(&self.queues.get(payer.queue).path));
        payer.is_some_and(|payer| self.booked.values().any(|booked| booked.application == payer.application))
    }
}
