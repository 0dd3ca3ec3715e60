//! The three forms in which people keep the same keys: Hadoop's XML, Ambari's text and EMR's JSON.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use roxmltree::{Document, Node, ParsingOptions};
use serde::Deserialize;
use serde_json::Value;

use super::properties::{PREFIX, Properties};

/// What an EMR cluster has before its classifications are laid over it.
const STOCK: [(&str, &str); 2] = [("root.queues", "default"), ("root.default.capacity", "100")];

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Classification {
    #[serde(default, alias = "classification")]
    classification: String,
    #[serde(default, alias = "properties")]
    properties: BTreeMap<String, Value>,
    #[serde(default, alias = "configurations")]
    configurations: Vec<Self>,
}

impl Properties {
    /// Adds the keys of one file, which replace those of earlier ones.
    pub fn load(&mut self, text: &str) -> Result<()> {
        let text = text.trim_start_matches('\u{feff}').trim_start();
        match text.chars().next() {
            Some('<') => self.load_xml(text),
            Some('[' | '{') => self.load_emr(text),
            Some(_) => self.load_ambari(text),
            None => bail!("it is empty"),
        }
    }

    fn load_xml(&mut self, text: &str) -> Result<()> {
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let document = Document::parse_with_options(text, options)
            .or_else(|error| refuse_template(text).and(Err(error).context("not valid XML")))?;
        let root = document.root_element();
        ensure!(
            root.has_tag_name("configuration"),
            "its top element is <{}>, not <configuration>",
            root.tag_name().name()
        );
        refuse_template(&text_of(root))?;
        for node in root.descendants() {
            let line = || document.text_pos_at(node.range().start).row;
            ensure!(
                !node.has_tag_name("include"),
                "line {}: includes are not followed. Remove it, and name that file too",
                line()
            );
            if node.has_tag_name("property") {
                let field = |name: &str| {
                    let child = node.children().rfind(|child| child.has_tag_name(name));
                    child.map(text_of).or(node.attribute(name).map(String::from)).unwrap_or_default()
                };
                ensure!(!field("name").trim().is_empty(), "line {}: a property has no name", line());
                self.add(&field("name"), &field("value"), field("final") == "true")?;
            }
        }
        Ok(())
    }

    fn load_ambari(&mut self, text: &str) -> Result<()> {
        for (number, line) in (1..).zip(text.lines().map(str::trim_start)) {
            if line.is_empty() || line.starts_with('#') || line.trim_end() == "capacity-scheduler=null" {
                continue;
            }
            refuse_template(line)?;
            let (name, value) =
                line.split_once('=').with_context(|| format!("line {number} is not key=value"))?;
            self.add(name, value, false)?;
        }
        Ok(())
    }

    fn load_emr(&mut self, text: &str) -> Result<()> {
        let parsed = if text.starts_with('[') {
            serde_json::from_str(text)
        } else {
            serde_json::from_str(text).map(|one| vec![one])
        };
        let mut waiting: Vec<Classification> =
            parsed.or_else(|error| refuse_template(text).and(Err(error).context("not EMR's JSON")))?;
        let mut is_found = false;
        while !waiting.is_empty() {
            for Classification { classification, properties, configurations } in std::mem::take(&mut waiting)
            {
                waiting.extend(configurations);
                let is_wanted = ["capacity-scheduler", "yarn-site"].contains(&classification.as_str());
                is_found |= is_wanted;
                for (name, value) in properties.iter().filter(|_| is_wanted) {
                    self.add(name, &value.as_str().map_or_else(|| value.to_string(), String::from), false)?;
                }
            }
        }
        ensure!(is_found, "it has no capacity-scheduler classification");
        STOCK.into_iter().for_each(|(name, value)| self.assume(format!("{PREFIX}{name}"), value));
        Ok(())
    }

    fn add(&mut self, name: &str, value: &str, is_final: bool) -> Result<()> {
        refuse_template(name).and(refuse_template(value)).with_context(|| format!("{:?}", name.trim()))?;
        self.set(name.trim(), value, is_final);
        Ok(())
    }
}

/// The text on both sides of a comment is joined, as Hadoop does.
fn text_of(element: Node) -> String {
    element.children().filter(Node::is_text).filter_map(|node| node.text()).collect()
}

fn refuse_template(text: &str) -> Result<()> {
    match ["{{", "{%", "<%"].into_iter().find(|mark| text.contains(mark)) {
        Some(mark) => bail!("it holds {mark}, so it is a template. Render it first"),
        None => Ok(()),
    }
}
