//! Why an ask waits, from the same checks that a grant makes.

use super::placement::{Objection, Placement};
use super::{AskId, Millis, Mismatch, Name, Resource, Resources, Scheduler, ShapeId};

/// Holds limits and sizes but no usage, so it stays the same while the cluster churns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wait {
    QueueLimit { queue: Name, partition: Name, resource: Resource, limit: i64 },
    Blacklisted,
    LocalityWait,
    NoNodeFits { partition: Name, request: Resources, cause: NoFit },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NoFit {
    /// Every node of the partition is ruled out, for these reasons; none if it has no nodes.
    Mismatched(Vec<Mismatch>),
    /// No node has this much even when empty.
    TooLarge {
        resource: Resource,
        largest: i64,
    },
    Full,
    Locality,
    Avoided,
}

impl Scheduler {
    /// `None` if the ask wants nothing, or only waits for [`Self::grant`] to be called.
    pub fn why(&mut self, id: AskId, now: Millis) -> Option<Wait> {
        self.catch_up(now);
        let ask = self.asks.get(id).filter(|ask| ask.wanted > 0)?;
        let (shape_id, leaf) = (*ask.shapes.first()?, self.applications[ask.application].queue);
        let shape = &self.shapes[shape_id];
        let partition = &self.partitions[shape.partition];
        let name = partition.name.clone();
        if let Some((queue, resource, limit)) = partition.limit_passed(&self.queues, leaf, &shape.key.request)
        {
            return Some(Wait::QueueLimit {
                queue: self.queues.get(queue).path.clone(),
                partition: name,
                resource,
                limit,
            });
        }
        let placement =
            if partition.open.contains(shape_id) { self.place(id, shape_id, now) } else { Placement::Full };
        let cause = match placement {
            Placement::On { .. } => return None,
            Placement::Declined(Objection::Blacklisted) => return Some(Wait::Blacklisted),
            Placement::Declined(Objection::LocalityWait(_)) => return Some(Wait::LocalityWait),
            Placement::Declined(Objection::Locality) => NoFit::Locality,
            Placement::Declined(Objection::Avoided) => NoFit::Avoided,
            Placement::Full => self.why_full(shape_id),
        };
        Some(Wait::NoNodeFits { partition: name, request: self.shapes[shape_id].key.request.clone(), cause })
    }

    fn why_full(&mut self, shape: ShapeId) -> NoFit {
        let key = &self.shapes[shape].key;
        let pool = &mut self.pools[key.pool];
        let is_empty = pool.members().next().is_none();
        let survey = pool.survey(&self.nodes);
        if is_empty {
            return NoFit::Mismatched(survey.mismatches.iter().cloned().collect());
        }
        match key.request.iter().find(|(resource, need)| *need > survey.largest.get(resource)) {
            Some((resource, _)) => NoFit::TooLarge { largest: survey.largest.get(&resource), resource },
            None => NoFit::Full,
        }
    }
}
