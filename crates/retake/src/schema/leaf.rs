//! The parts that a row is cut into for storage: its fields, with structs opened up.

use super::layout::{Layout, Leaf, Node, Shape, Word};

impl Layout {
    /// In the order of their words in a row.
    #[inline]
    pub fn leaves(&self) -> &[Leaf] {
        self.leaves.get_or_init(|| {
            let mut leaves = Vec::new();
            collect(&self.root, "", &[], &mut leaves);
            leaves
        })
    }

    #[inline]
    pub fn leaf_node(&self, leaf: usize) -> &Node {
        self.leaves()[leaf].route.iter().fold(&self.root, |node, &index| &node.children()[index])
    }

    /// A leaf's words within a whole row.
    pub fn leaf_words<'a>(&'a self, leaf: usize, row: &'a [Word]) -> &'a [Word] {
        let mut found = (&self.root, row);
        for &index in &self.leaves()[leaf].route {
            found = found.0.parts(found.1).nth(index).unwrap_or(found);
        }
        found.1
    }

    /// A struct's default may set its fields, so this need not be the leaf's own.
    pub fn leaf_default(&self, leaf: usize) -> &[Word] {
        self.leaf_words(leaf, &self.root.default)
    }
}

fn collect(node: &Node, path: &str, route: &[usize], leaves: &mut Vec<Leaf>) {
    let Shape::Struct(fields) = &node.shape else {
        return leaves.push(Leaf { path: path.into(), route: route.into(), width: node.width });
    };
    for (index, field) in fields.iter().enumerate() {
        let dot = if path.is_empty() { "" } else { "." };
        collect(field, &format!("{path}{dot}{}", field.name), &[route, &[index]].concat(), leaves);
    }
}
