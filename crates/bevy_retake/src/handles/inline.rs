//! The assets that are recorded by value, because they are small and games make them in code.

#![cfg_attr(not(any(feature = "animation", feature = "visibility")), allow(dead_code))]

use std::any::TypeId;

use bevy_app::{App, Last};
use bevy_asset::{Asset, AssetEvent, Assets};
use bevy_ecs::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::HandleNames;
use crate::live::{CaptureRows, NoteChanges};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<HandleNames>();
    #[cfg(feature = "visibility")]
    add::<bevy_image::TextureAtlasLayout>(app);
    #[cfg(feature = "animation")]
    add::<bevy_animation::graph::AnimationGraph>(app);
}

trait Inline: Asset + Sized {
    type Data: Serialize + DeserializeOwned;

    fn to_data(&self, names: &HandleNames) -> Option<Self::Data>;

    /// The data comes from a file or a peer, and is None if it is unsound.
    fn from_data(data: Self::Data, names: &HandleNames) -> Option<Self>;
}

fn add<A: Inline>(app: &mut App) {
    let names = app.world().resource::<HandleNames>().clone();
    names.table().parsers.insert(TypeId::of::<A>(), |text, names, server| {
        Some(server.add(A::from_data(serde_json::from_str(text).ok()?, names)?).untyped())
    });
    app.add_systems(NoteChanges, write_texts::<A>.before(CaptureRows))
        .add_systems(Last, forget_texts::<A>.run_if(resource_exists::<Assets<A>>));
}

/// A codec sees only the handle, so the text must be ready.
fn write_texts<A: Inline>(assets: Option<Res<Assets<A>>>, names: Res<HandleNames>) {
    let is_in_use = names.table().in_use.contains(&TypeId::of::<A>());
    let Some(assets) = assets.filter(|_| is_in_use) else { return };
    for (id, asset) in assets.iter() {
        if !names.table().texts.contains_key(&id.untyped()) {
            let text = asset.to_data(&names).and_then(|data| serde_json::to_string(&data).ok());
            names.table().texts.insert(id.untyped(), text);
        }
    }
}

fn forget_texts<A: Inline>(mut events: MessageReader<AssetEvent<A>>, names: Res<HandleNames>) {
    for event in events.read() {
        if let AssetEvent::Modified { id } | AssetEvent::Removed { id } = event {
            names.table().texts.remove(&id.untyped());
        }
    }
}

#[cfg(feature = "visibility")]
mod atlas {
    use bevy_image::TextureAtlasLayout;
    use bevy_math::{URect, UVec2};

    use super::{HandleNames, Inline};

    const MOST_CELLS: usize = 1 << 16;

    /// A cell's corners, then how many like it stand in a row, and how far apart.
    type Run = ([u32; 4], u32, u32);

    fn nth_cell(([left, top, right, bottom], _, stride): Run, nth: u32) -> Option<URect> {
        let shift = stride.checked_mul(nth)?;
        let min = UVec2::new(left.checked_add(shift)?, top);
        Some(URect { min, max: UVec2::new(right.checked_add(shift)?, bottom) })
    }

    impl Inline for TextureAtlasLayout {
        type Data = ([u32; 2], Vec<Run>);

        fn to_data(&self, _: &HandleNames) -> Option<Self::Data> {
            let mut runs: Vec<Run> = Vec::new();
            for &cell in &self.textures {
                if let Some(run) = runs.last_mut() {
                    let (corners, count, stride) = *run;
                    let stride =
                        if count == 1 { cell.min.x.saturating_sub(corners[0]) } else { stride };
                    let longer = (corners, count + 1, stride);
                    if nth_cell(longer, count) == Some(cell) {
                        *run = longer;
                        continue;
                    }
                }
                runs.push(([cell.min.x, cell.min.y, cell.max.x, cell.max.y], 1, 0));
            }
            (self.textures.len() <= MOST_CELLS).then_some((self.size.to_array(), runs))
        }

        fn from_data((size, runs): Self::Data, _: &HandleNames) -> Option<Self> {
            let cells = runs.into_iter().flat_map(|run| (0..run.1).map(move |n| nth_cell(run, n)));
            let textures: Vec<_> = cells.take(MOST_CELLS + 1).collect::<Option<_>>()?;
            (textures.len() <= MOST_CELLS).then_some(Self { size: size.into(), textures })
        }
    }
}

#[cfg(feature = "animation")]
mod graph {
    use std::any::TypeId;

    use bevy_animation::graph::{
        AnimationDiGraph, AnimationGraph, AnimationGraphNode, AnimationNodeIndex, AnimationNodeType,
    };
    use bevy_animation::{AnimationClip, AnimationTargetId};

    use super::{HandleNames, Inline};

    const MOST_NODES: usize = 1024;

    /// Its clip or else whether it adds, its weight and its mask.
    type Node = (Option<String>, bool, f32, u64);
    type Edge = (usize, usize);

    /// Bevy walks a graph by recursion from its root, so a cycle would overflow the stack.
    fn is_tree(nodes: usize, edges: &[Edge], root: usize) -> bool {
        let mut has_parent = vec![false; nodes];
        (root < nodes && nodes <= MOST_NODES)
            && edges.iter().all(|&(parent, child)| {
                (parent < nodes && child < nodes && child != root)
                    && !std::mem::replace(&mut has_parent[child], true)
            })
    }

    impl Inline for AnimationGraph {
        type Data = (Vec<Node>, Vec<Edge>, usize, Vec<(AnimationTargetId, u64)>);

        fn to_data(&self, names: &HandleNames) -> Option<Self::Data> {
            let nodes = self.graph.node_weights().map(|node| {
                let clip = match &node.node_type {
                    AnimationNodeType::Clip(clip) => {
                        Some(names.name(&clip.clone().untyped(), "AnimationGraph.clip"))
                    }
                    _ => None,
                };
                (clip, matches!(node.node_type, AnimationNodeType::Add), node.weight, node.mask)
            });
            let nodes: Vec<_> = nodes.collect();
            let edges = self.graph.raw_edges().iter();
            let edges: Vec<_> =
                edges.map(|edge| (edge.source().index(), edge.target().index())).collect();
            let mut masks: Vec<_> = self.mask_groups.iter().map(|(&id, &it)| (id, it)).collect();
            masks.sort_unstable();
            let root = self.root.index();
            is_tree(nodes.len(), &edges, root).then_some((nodes, edges, root, masks))
        }

        fn from_data((nodes, edges, root, masks): Self::Data, names: &HandleNames) -> Option<Self> {
            if !is_tree(nodes.len(), &edges, root) {
                return None;
            }
            let mut graph = AnimationDiGraph::new();
            for (clip, adds, weight, mask) in nodes {
                let node_type = match clip {
                    Some(name) => {
                        let clip = names.handle(TypeId::of::<AnimationClip>(), &name);
                        AnimationNodeType::Clip(clip.map(|it| it.typed()).unwrap_or_default())
                    }
                    None if adds => AnimationNodeType::Add,
                    None => AnimationNodeType::Blend,
                };
                graph.add_node(AnimationGraphNode { node_type, mask, weight });
            }
            for (parent, child) in edges {
                graph.add_edge(AnimationNodeIndex::new(parent), AnimationNodeIndex::new(child), ());
            }
            let root = AnimationNodeIndex::new(root);
            Some(Self { graph, root, mask_groups: masks.into_iter().collect() })
        }
    }
}
