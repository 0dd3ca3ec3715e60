//! Tries every placement of a few pods on a few nodes.

use serde_json::Value;

use super::amounts::Amounts;
use super::objects::{fields, has_labels, list, text};

/// How many placements of one pod are tried before a search gives up.
const BUDGET: u32 = 20_000;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

/// Pods that are alike.
#[derive(Clone)]
pub struct Members {
    /// With its namespace and labels.
    pub pod: Value,
    pub request: Amounts,
    pub count: u64,
    /// Those that they may use, whatever runs there.
    pub nodes: Vec<usize>,
}

#[derive(Clone)]
pub struct Board<'a> {
    /// Each with its free room.
    pub nodes: Vec<(&'a Value, Amounts)>,
    /// Each with its node.
    pub pods: Vec<(usize, &'a Value)>,
}

fn terms<'a>(pod: &'a Value, kind: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    list(&pod["spec"]["affinity"][kind][REQUIRED])
}

/// Whether each of the pod's terms is a topology key and the user's own labels.
pub fn has_simple_terms(pod: &Value) -> bool {
    terms(pod, "podAffinity").chain(terms(pod, "podAntiAffinity")).all(|term| {
        let selector = &term["labelSelector"];
        fields(term).count() == 2
            && fields(selector).map(|(field, _)| field).eq(["matchLabels"])
            && fields(&selector["matchLabels"]).all(|(key, _)| !key.starts_with("bobbin.dev/"))
    })
}

fn host_ports(pod: &Value) -> impl Iterator<Item = &Value> {
    let ports = list(&pod["spec"]["containers"]).flat_map(|container| list(&container["ports"]));
    ports.filter_map(|port| port.get("hostPort"))
}

/// Whether a term of `pod` is about `other`.
fn selects(pod: &Value, term: &Value, other: &Value) -> bool {
    pod["metadata"]["namespace"] == other["metadata"]["namespace"]
        && has_labels(other, &term["labelSelector"]["matchLabels"])
}

impl<'a> Board<'a> {
    /// Whether a placement was found.
    pub fn fits(&self, gang: &'a [Members]) -> bool {
        (0..gang.len()).any(|first| {
            let turned = gang[first..].iter().chain(&gang[..first]);
            let line: Vec<&Members> =
                turned.flat_map(|members| (0..members.count).map(move |_| members)).collect();
            self.clone().place(&line, 0, &mut 0)
        })
    }

    /// Pods that are alike take nodes in order, from `lowest`, since swapping two changes nothing.
    fn place(&mut self, line: &[&'a Members], lowest: usize, tries: &mut u32) -> bool {
        let Some((next, rest)) = line.split_first() else { return true };
        let is_alike = rest.first().is_some_and(|following| std::ptr::eq(*following, *next));
        next.nodes.iter().copied().filter(|node| *node >= lowest).any(|node| {
            if *tries >= BUDGET || !self.takes(node, next) {
                return false;
            }
            *tries += 1;
            self.nodes[node].1.subtract(&next.request);
            self.pods.push((node, &next.pod));
            let fits = self.place(rest, if is_alike { node } else { 0 }, tries);
            self.pods.pop();
            self.nodes[node].1.add(&next.request);
            fits
        })
    }

    fn takes(&self, node: usize, members: &Members) -> bool {
        let pod = &members.pod;
        let domain = |node: usize, term: &Value| {
            self.nodes[node].0["metadata"]["labels"].get(text(&term["topologyKey"]))
        };
        let is_near = |other: usize, term: &Value| {
            domain(node, term).is_some() && domain(node, term) == domain(other, term)
        };
        let clashes = |&(at, other): &(usize, &Value)| {
            let repels = |one, other| {
                terms(one, "podAntiAffinity").any(|term| selects(one, term, other) && is_near(at, term))
            };
            repels(pod, other)
                || repels(other, pod)
                || (at == node && host_ports(pod).any(|port| host_ports(other).any(|taken| taken == port)))
        };
        let is_company = |other: &Value| terms(pod, "podAffinity").all(|term| selects(pod, term, other));
        let has_company = |term: &Value| {
            let mut company = self.pods.iter().filter(|(_, other)| is_company(other)).peekable();
            // The first of a kind may go to any domain.
            let is_first = company.peek().is_none() && is_company(pod) && domain(node, term).is_some();
            is_first || company.any(|(at, _)| is_near(*at, term))
        };
        members.request.fits_in(&self.nodes[node].1)
            && terms(pod, "podAffinity").all(has_company)
            && !self.pods.iter().any(clashes)
    }
}
