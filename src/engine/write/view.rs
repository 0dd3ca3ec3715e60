//! What a master is told of the cluster. It changes with everyone's usage, so it is kept up to date
//! only while a master lives to read it, and seldom.

use crate::api::{BatchApplicationStatus, ResourceList};
use crate::engine::Engine;
use crate::engine::applications::Application;
use crate::model::resource_list;
use crate::scheduler::{DEFAULT_PARTITION, Millis};

pub const VIEW_GAP: Millis = 5000;

#[derive(Debug, Default, PartialEq)]
pub struct View {
    cluster_nodes: Option<u32>,
    headroom: Option<ResourceList>,
    min_allocation: Option<ResourceList>,
    max_allocation: Option<ResourceList>,
}

impl View {
    pub fn in_status(status: &BatchApplicationStatus) -> Self {
        let [headroom, min_allocation, max_allocation] =
            [&status.headroom, &status.min_allocation, &status.max_allocation].map(Clone::clone);
        Self { cluster_nodes: status.cluster_nodes, headroom, min_allocation, max_allocation }
    }

    pub fn write_to(self, status: &mut BatchApplicationStatus) {
        Self {
            cluster_nodes: status.cluster_nodes,
            headroom: status.headroom,
            min_allocation: status.min_allocation,
            max_allocation: status.max_allocation,
        } = self;
    }
}

impl Application {
    /// An unmanaged application's client counts as its master.
    fn has_live_master(&self) -> bool {
        let is_unmanaged = self.takes_plain_pods() && !self.is_for_plain_pods();
        self.standing.is_admitted
            && self.life.record.end.is_none()
            && (is_unmanaged || self.life.masters.active() > 0)
    }
}

impl Engine {
    pub(super) fn view(&self, application: &Application, is_ending: bool) -> View {
        let standing = &application.standing;
        let queue = self
            .scheduler
            .queues()
            .spec(&standing.queue)
            .filter(|_| standing.is_admitted && application.life.record.end.is_none());
        let nodes = queue.map(|queue| {
            self.scheduler
                .ready_nodes(Some(&*queue.default_partition).filter(|name| *name != DEFAULT_PARTITION))
        });
        let cluster_nodes =
            nodes.and_then(|count| count.try_into().ok()).or(application.stored.status.cluster_nodes);
        if is_ending || !application.has_live_master() {
            return View { cluster_nodes, ..View::default() };
        }
        let (headroom, allocation) =
            (self.scheduler.headroom(application.id, &standing.partition), self.settings.allocation.clone());
        View {
            cluster_nodes,
            headroom: Some(resource_list(&headroom)),
            min_allocation: Some(allocation.minimum),
            max_allocation: allocation.maximum,
        }
    }

    pub(in crate::engine) fn has_outdated_view(&self, application: &Application) -> bool {
        application.has_live_master()
            && self.view(application, false) != View::in_status(&application.stored.status)
    }
}
