//! One router, and all that lies between it and the clusters.

use std::collections::BTreeMap;

use bobbin::engine::{Kind, Reply};
use bobbin::federation::{
    Contact, HUB_KINDS, Input, MEMBER_KINDS, Place, ROUTED_KINDS, Request, Router, Seen,
};
use bobbin::operator::{Change, Watched};
use bobbin::simulator::Store;
use serde_json::Value;

pub const HUB_ID: &str = "hub";

/// In thousandths: of requests, or of ticks.
#[derive(Clone, Copy, Default)]
pub struct Faults {
    pub lost_request: u32,
    pub lost_reply: u32,
    pub late_request: u32,
    pub throttled: u32,
    pub stalled_watch: u32,
    pub relist: u32,
}

pub struct Replica {
    pub router: Router,
    /// How much of its cluster's journal each watch has been through, and until when it is stalled.
    watches: BTreeMap<(Place, Kind), (usize, u64)>,
    contacts: BTreeMap<Place, bool>,
    pub replies: Vec<(u64, Input)>,
}

/// A request on its way. One whose sender has been answered already, or has died, lands all the same.
pub struct Packet {
    pub at: u64,
    pub request: Request,
    pub answer_to: Option<u32>,
}

impl Replica {
    pub fn new() -> Self {
        Self {
            router: Router::new(HUB_ID),
            watches: BTreeMap::new(),
            contacts: BTreeMap::new(),
            replies: Vec::new(),
        }
    }

    /// `store` is `None` while the cluster is cut off.
    pub fn watch(
        &mut self,
        place: &Place,
        store: Option<&Store>,
        now: u64,
        faults: Faults,
        random: &mut fastrand::Rng,
    ) {
        if let Place::Member(name) = place {
            if self.router.members().all(|(known, _)| known != name) {
                self.contacts.remove(place);
                return;
            }
            if self.contacts.insert(place.clone(), store.is_some()) != Some(store.is_some()) {
                self.watches.retain(|(own, _), _| own != place);
                let contact = if store.is_some() {
                    Contact::Connecting
                } else {
                    Contact::Broken("it is cut off".into())
                };
                self.router.handle(Input::Contact(name.clone(), contact), now);
            }
        }
        let Some(store) = store else { return };
        for &kind in if *place == Place::Hub { &HUB_KINDS[..] } else { &MEMBER_KINDS } {
            for change in self.changes(place, kind, store, now, faults, random) {
                self.router.handle(Input::Changed(place.clone(), change), now);
            }
        }
        if let Place::Member(name) = place {
            self.router.handle(Input::Contact(name.clone(), Contact::Made), now);
        }
    }

    fn changes(
        &mut self,
        place: &Place,
        kind: Kind,
        store: &Store,
        now: u64,
        faults: Faults,
        random: &mut fastrand::Rng,
    ) -> Vec<Change<Seen>> {
        let is_selected = |object: &Value| {
            *place == Place::Hub
                || !ROUTED_KINDS.contains(&kind)
                || object["metadata"]["labels"]["bobbin.dev/hub"] == HUB_ID
        };
        let (journal, key) = (store.journal.as_ref().unwrap(), (place.clone(), kind));
        let Some((cursor, stalled_until)) =
            self.watches.get_mut(&key).filter(|_| random.u32(..1000) >= faults.relist)
        else {
            self.watches.insert(key, (journal.len(), 0));
            let objects = store.list(kind).filter(|(_, object)| is_selected(object));
            let objects =
                objects.map(|(_, object)| Seen::decode(kind, &object.to_string()).unwrap()).collect();
            return vec![Change::Listed { kind, objects, revision: store.revision }];
        };
        if random.u32(..1000) < faults.stalled_watch {
            *stalled_until = now + random.u64(..15_000);
        }
        let from =
            if *stalled_until > now { journal.len() } else { std::mem::replace(cursor, journal.len()) };
        let events =
            journal[from..].iter().filter(|change| change.target.kind == kind && is_selected(&change.object));
        let events = events
            .map(|change| (Seen::decode(kind, &change.object.to_string()).unwrap(), change.is_deletion));
        events
            .map(
                |(seen, is_deletion)| if is_deletion { Change::Deleted(seen) } else { Change::Applied(seen) },
            )
            .collect()
    }

    pub fn step(&mut self, id: u32, now: u64, faults: Faults, random: &mut fastrand::Rng) -> Vec<Packet> {
        for (_, reply) in self.replies.extract_if(.., |(at, _)| *at <= now) {
            self.router.handle(reply, now);
        }
        let mut packets = Vec::new();
        for request in self.router.poll(now) {
            let mut happens = |rate: u32| random.u32(..1000) < rate;
            let unknown = Reply::Unknown("no answer".into());
            let (reply, lands_within) = match () {
                () if happens(faults.throttled) => {
                    (Some(Reply::Refused { code: 429, message: "later".into() }), None)
                }
                () if happens(faults.lost_request) => (Some(unknown), None),
                () if happens(faults.lost_reply) => (Some(unknown), Some(1)),
                () if happens(faults.late_request) => (Some(unknown), Some(40_000)),
                () => (None, Some(200)),
            };
            let answer_to = reply.is_none().then_some(id);
            self.replies
                .extend(reply.map(|reply| (now + random.u64(..12_000), Input::Reply(request.id, reply))));
            packets.extend(lands_within.map(|most| Packet {
                at: now + random.u64(..most),
                request,
                answer_to,
            }));
        }
        packets
    }
}
