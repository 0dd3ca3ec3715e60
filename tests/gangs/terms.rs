//! A case in the scheduler's terms.

use std::collections::BTreeMap;
use std::sync::Arc;

use bobbin::scheduler::*;

use crate::model::{Case, LABELS, Member, Placed, Size};

fn resources([cpu, memory, gpus]: Size, pods: i64) -> Resources {
    let names = [Resource::Cpu, Resource::Memory, Resource::named("example.com/gpu"), Resource::Pods];
    names.into_iter().zip([cpu, memory, gpus, pods]).collect()
}

fn constraints(member: &Member) -> Arc<PodConstraints> {
    let term = |(kind, label): (usize, usize)| PodTerm {
        namespaces: vec![Name::default()],
        namespace_selector: None,
        pods: Some(vec![("kind".into(), Test::In(vec![kind.to_string().into()]))]),
        topology: LABELS[label].into(),
    };
    let spread = |label: &usize| Spread {
        term: term((member.kind, *label)),
        max_skew: 1,
        min_domains: 1,
        honours_affinity: true,
        honours_taints: false,
    };
    let rules = Rules {
        affinity: member.seeks.into_iter().map(term).collect(),
        anti_affinity: member.avoids.iter().copied().map(term).collect(),
        spread: member.spreads.iter().map(spread).collect(),
        ..Rules::default()
    };
    Arc::new(PodConstraints {
        labels: BTreeMap::from([("kind".to_string(), member.kind.to_string())]).into(),
        ports: Box::from_iter(member.has_port.then(|| HostPort {
            port: 80,
            protocol: "TCP".into(),
            address: None,
        })),
        rules: (rules != Rules::default()).then(|| rules.into()),
        ..PodConstraints::default()
    })
}

/// A scheduler in which the case's gang waits, with the ask of each member.
pub fn set_up(case: &Case) -> (Scheduler, Vec<AskId>) {
    let mut scheduler = Scheduler::default();
    for (at, host) in case.hosts.iter().enumerate() {
        let domains = LABELS
            .into_iter()
            .zip(host.domains)
            .filter_map(|(label, value)| Some((label.into(), value?.to_string().into())));
        let labels = domains.chain(host.has_disk.then(|| ("disk".into(), "yes".into()))).collect();
        scheduler.set_node(
            &at.to_string(),
            NodeSpec { labels, allocatable: resources(host.room, 110), ready: true, ..NodeSpec::default() },
        );
    }
    for (node, pod) in &case.running {
        let charge = scheduler.charge(&node.to_string(), resources(pod.size, 1), None);
        scheduler.set_constraints(charge, &constraints(pod));
    }
    let application =
        scheduler.add_application(ApplicationSpec { queue: "root.a".into(), ..ApplicationSpec::default() });
    let ask = |(at, member): (usize, &Member)| {
        let role = RoleId::Workers(at.to_string().into());
        let rules = [
            (TopologyScope::Application, case.shares, true),
            (TopologyScope::Application, case.prefers.filter(|_| case.prefers != case.shares), false),
            (TopologyScope::Role(role.clone()), member.shares, true),
        ];
        let rule = |(scope, label, is_required): (_, Option<usize>, _)| {
            Some(TopologyRule { scope, label: LABELS[label?].into(), is_required })
        };
        let spec = AskSpec {
            partition: DEFAULT_PARTITION.into(),
            request: resources(member.size, 1),
            filter: NodeFilter {
                selector: Labels::from_iter(member.needs_disk.then(|| ("disk".into(), "yes".into()))),
                ..NodeFilter::default()
            },
            constraints: Some(constraints(member)),
            role: Some(role),
            topology: rules.into_iter().filter_map(rule).collect(),
            gang: Some(GangId::Application),
            ..AskSpec::default()
        };
        let ask = scheduler.add_ask(application, spec);
        scheduler.set_wanted(ask, member.count);
        scheduler.set_together(ask, member.count);
        ask
    };
    let asks = case.members.iter().enumerate().map(ask).collect();
    (scheduler, asks)
}

/// Empty if the gang is not granted.
pub fn placed(scheduler: &mut Scheduler, asks: &[AskId]) -> Placed {
    let member = |ask: AskId| asks.iter().position(|other| *other == ask).unwrap();
    scheduler.grant(0).into_iter().map(|grant| (member(grant.ask), grant.node.parse().unwrap())).collect()
}
