//! Finds the numbers that a query names, and reads and blends them.

use std::ops::Range;

use retake::{Audience, ComponentHandle, Error, FieldHandle, Result, Row, Schema};

use super::Float;
use super::numbers::{Leaf, Number, Rule, leaves_of, read_numbers};

#[derive(Debug)]
pub(super) struct Features {
    pub names: Vec<String>,
    /// The first decides which entities there are.
    pub sources: Vec<Source>,
}

/// The fields that are read of one component. Each is read whole, as a rotation blends whole.
#[derive(Debug)]
pub(super) struct Source {
    pub component: ComponentHandle,
    /// How many numbers those fields have.
    pub width: usize,
    /// The place of a number among those, and the feature that it is.
    pub picks: Vec<(usize, usize)>,
    fields: Vec<(FieldHandle, Range<usize>)>,
    audiences: Vec<Audience>,
    /// Neighbours that blend alike.
    runs: Vec<(Rule, Range<usize>)>,
}

impl Features {
    pub fn resolve(schema: &Schema, wanted: &[String]) -> Result<Self> {
        if wanted.is_empty() {
            return Err(Error::invalid("name at least one feature to sample"));
        }
        let all: Vec<_> =
            schema.component_handles().map(|it| (leaves_of(it.definition()), it)).collect();
        let mut features = Self { names: Vec::new(), sources: Vec::new() };
        for name in wanted {
            let (index, path) = features.locate(&all, name)?;
            let (leaves, component) = &all[index];
            let before = features.names.len();
            for leaf in leaves {
                features.add(component, leaf, &path)?;
            }
            if features.names.len() == before {
                let fields = leaves.iter().filter(|leaf| !leaf.numbers.is_empty());
                let is_field =
                    path.is_empty() || leaves.iter().any(|leaf| is_within(&leaf.path, &path));
                let error = match is_field {
                    true => Error::invalid(format_args!(
                        "`{name}` holds no numbers of a fixed count: read it as a table"
                    )),
                    false => Error::unknown("field", &path, fields.map(|leaf| &*leaf.path)),
                };
                return Err(error.at(&component.definition().name));
            }
        }
        Ok(features)
    }

    /// The component that a name means, and the path within it.
    fn locate(&self, all: &[(Vec<Leaf>, ComponentHandle)], name: &str) -> Result<(usize, String)> {
        let name_of = |index: usize| &*all[index].1.definition().name;
        // The names of components may have dots too.
        let prefixes = (0..all.len()).filter(|&index| is_within(name, name_of(index)));
        if let Some(index) = prefixes.max_by_key(|&index| name_of(index).len()) {
            return Ok((
                index,
                name.get(name_of(index).len() + 1..).unwrap_or_default().to_owned(),
            ));
        }
        let search = |path_in: &dyn Fn(&Leaf) -> Option<String>| -> Vec<(usize, String)> {
            let found = all.iter().map(|(leaves, _)| leaves.iter().find_map(path_in));
            found.enumerate().filter_map(|(index, path)| Some((index, path?))).collect()
        };
        let mut found = search(&|leaf| {
            let role = leaf.role.as_deref().filter(|role| is_within(name, role))?;
            Some(format!("{}{}", leaf.path, &name[role.len()..]))
        });
        if found.is_empty() {
            found = search(&|leaf| {
                (is_within(name, &leaf.path) || is_within(&leaf.path, name))
                    .then(|| name.to_owned())
            });
        }
        let is_in_use = |index: usize| self.sources.iter().any(|it| it.component.index() == index);
        if found.iter().any(|&(index, _)| is_in_use(index)) {
            found.retain(|&(index, _)| is_in_use(index));
        }
        let shown = |(index, path): &(usize, String)| format!("`{}.{path}`", name_of(*index));
        match &found[..] {
            [only] => Ok(only.clone()),
            [] => {
                let fields = all.iter().flat_map(|(leaves, _)| leaves).map(|leaf| &*leaf.path);
                Err(Error::unknown("feature", name, (0..all.len()).map(name_of).chain(fields)))
            }
            [first, second, ..] => Err(Error::invalid(format_args!(
                "{} components have `{name}`: name one, such as {} or {}",
                found.len(),
                shown(first),
                shown(second)
            ))),
        }
    }

    /// Adds the numbers of a field that are at or under `path`.
    fn add(&mut self, component: &ComponentHandle, leaf: &Leaf, path: &str) -> Result<()> {
        for (part, number) in leaf.numbers.iter().enumerate() {
            if !path.is_empty() && !is_within(&number.path, path) {
                continue;
            }
            let known =
                self.sources.iter().position(|it| it.component.index() == component.index());
            let index = known.unwrap_or_else(|| {
                self.sources.push(Source::new(component));
                self.sources.len() - 1
            });
            let source = &mut self.sources[index];
            let start = source.start_of(leaf)?;
            source.picks.push((start + part, self.names.len()));
            self.names.push(format!("{}.{}", component.definition().name, number.path));
        }
        Ok(())
    }
}

/// Whether a path is `outer`, or leads on from it.
fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl Source {
    fn new(component: &ComponentHandle) -> Self {
        Self {
            component: component.clone(),
            width: 0,
            picks: Vec::new(),
            fields: Vec::new(),
            audiences: Vec::new(),
            runs: Vec::new(),
        }
    }

    /// Where a field's numbers start. It is added if it is new.
    fn start_of(&mut self, leaf: &Leaf) -> Result<usize> {
        if let Some((_, place)) = self.fields.iter().rfind(|(field, _)| field.path() == leaf.path) {
            return Ok(place.start);
        }
        let start = self.width;
        for Number { rule, audience, .. } in &leaf.numbers {
            match self.runs.last_mut() {
                Some((last, run)) if last == rule => run.end += 1,
                _ => self.runs.push((rule.clone(), self.width..self.width + 1)),
            }
            self.audiences.push(*audience);
            self.width += 1;
        }
        self.fields.push((self.component.field(&leaf.path)?, start..self.width));
        Ok(start)
    }

    /// Appends a row's numbers.
    pub fn read(&self, row: Row<'_>, out: &mut Vec<f64>) -> Result<()> {
        let start = out.len();
        out.resize(start + self.width, f64::NAN);
        let out = &mut out[start..];
        for (field, place) in &self.fields {
            match field.numbers() {
                Some(_) => row.read(field, &mut out[place.clone()])?,
                None => {
                    read_numbers(field.definition(), &row.value(field)?, &mut out[place.clone()])
                }
            }
        }
        if let Some(withheld) = row.withheld() {
            let hidden = out.iter_mut().zip(&self.audiences).filter(|(_, it)| **it >= withheld);
            hidden.for_each(|(number, _)| *number = f64::NAN);
        }
        Ok(())
    }

    /// Appends the numbers `share` of the way between two rows.
    pub fn blend<T: Float>(&self, from: &[f64], to: &[f64], share: f64, out: &mut Vec<T>) {
        for (rule, run) in &self.runs {
            rule.blend(&from[run.clone()], &to[run.clone()], share, out);
        }
    }
}
