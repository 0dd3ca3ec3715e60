//! What a page of the manual shows: files, commands with their output, and links.

use std::fmt;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

pub struct Page {
    path: PathBuf,
    text: String,
}

pub enum Step {
    Save { name: String, text: String },
    Run { command: String, shown: String },
}

impl Step {
    pub fn needs_cluster(&self) -> bool {
        let alone = Regex::new(r"^(bobbin (simulate|import|replay)|cat) ").unwrap();
        matches!(self, Self::Run { command, .. } if !alone.is_match(command) || command.contains("kubectl"))
    }
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(f)
    }
}

impl Page {
    pub fn read(path: PathBuf) -> Self {
        let text =
            std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        Self { path, text }
    }

    fn events(&self) -> Parser<'_> {
        Parser::new_ext(&self.text, Options::ENABLE_TABLES)
    }

    /// Each block's language and text. `<!-- $ command -->` is a console block that readers do not see.
    fn blocks(&self) -> Vec<(String, String)> {
        let (mut blocks, mut is_open) = (Vec::<(String, String)>::new(), false);
        for event in self.events() {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                    blocks.push((language.to_string(), String::new()));
                    is_open = true;
                }
                Event::End(TagEnd::CodeBlock) => is_open = false,
                Event::Text(text) if is_open => blocks.last_mut().unwrap().1 += &text,
                Event::Html(html) if html.starts_with("<!-- $ ") => {
                    let command = html.trim().trim_start_matches("<!-- ").trim_end_matches("-->");
                    blocks.push(("console".into(), command.into()));
                }
                _ => {}
            }
        }
        blocks
    }

    pub fn steps(&self) -> Vec<Step> {
        let file_name = Regex::new(r"^(?:#|<!--) ([\w-]+\.\w+)(?: -->)?\n").unwrap();
        let mut steps = Vec::new();
        for (language, text) in self.blocks() {
            if language == "console" {
                assert!(text.starts_with("$ "), "{self}: a console block begins with no command: {text}");
                for each in text[2..].replace("\\\n", "").split("\n$ ") {
                    let (command, shown) = each.split_once('\n').unwrap_or((each, ""));
                    steps.push(Step::Run { command: command.into(), shown: shown.into() });
                }
            } else if let Some(name) = file_name.captures(&text) {
                steps.push(Step::Save { name: name[1].into(), text: text.clone() });
            }
        }
        steps
    }

    /// The arguments of each `bobbin` in a `sh` block, up to where the shell or a container takes over.
    pub fn unplayed_commands(&self) -> impl Iterator<Item = Vec<String>> {
        let scripts = self.blocks().into_iter().filter(|(language, _)| language == "sh");
        let text = scripts.map(|(_, text)| text).collect::<String>().replace("\\\n", "");
        let arguments = |line: &str| {
            let words = shlex::split(line.trim().strip_prefix("bobbin ")?).expect(line);
            Some(
                words
                    .into_iter()
                    .take_while(|word| !["--", "|", ">", "&", "&&"].contains(&&**word))
                    .collect(),
            )
        };
        text.lines().filter_map(arguments).collect::<Vec<_>>().into_iter()
    }

    /// As GitHub makes them of headings.
    fn anchors(&self) -> Vec<String> {
        let (mut headings, mut is_open) = (Vec::<String>::new(), false);
        for event in self.events() {
            match event {
                Event::Start(Tag::Heading { .. }) => {
                    headings.push(String::new());
                    is_open = true;
                }
                Event::End(TagEnd::Heading(_)) => is_open = false,
                Event::Text(text) | Event::Code(text) if is_open => *headings.last_mut().unwrap() += &text,
                _ => {}
            }
        }
        let is_kept = |each: char| each.is_alphanumeric() || "-_".contains(each);
        headings
            .iter()
            .map(|text| text.to_lowercase().replace(' ', "-").replace(|each| !is_kept(each), ""))
            .collect()
    }

    fn leads_somewhere(&self, link: &str) -> bool {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let folder = self.path.parent().unwrap_or(Path::new(""));
        let target = if file.is_empty() { self.path.clone() } else { folder.join(file) };
        target.exists()
            && (anchor.is_empty() || Self::read(target).anchors().iter().any(|each| each == anchor))
    }

    pub fn broken_links(&self) -> Vec<String> {
        let links = self.events().filter_map(|event| match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url),
            _ => None,
        });
        let broken = links.filter(|link| !link.contains("://") && !self.leads_somewhere(link));
        broken.map(|link| format!("{self}: nothing is at {link}")).collect()
    }
}
