//! `mermaid` and `dot`: pictures of a function's data flow, drawn at compile time.
//!
//! A variable that is written is one node, with an arrow from each write. Indices, counts and conditions are text in
//! labels, so they need no nodes, and neither does anything else that reaches no output.

mod flow;
mod wording;

use paladium_ir::picture::{ClusterId, NodeId, Picture, Role};
use proc_macro2::TokenStream;
use quote::quote;

use crate::lower::Lowered;
use flow::Flow;

/// Writing a picture takes a pass over it for each cluster, and nobody can read more than this many.
const MOST_CLUSTERS: usize = 256;

/// The two calls. Without a function to draw, their pictures are empty.
pub fn functions(
    rt: &TokenStream,
    lowered: Option<&Lowered>,
    vis: &syn::Visibility,
    [to_mermaid, to_dot]: [syn::Ident; 2],
) -> TokenStream {
    let picture = lowered.map(|lowered| draw(&Flow::of(&lowered.function, &lowered.host))).unwrap_or_default();
    let (mermaid, dot) = (picture.to_mermaid(), picture.to_dot());
    quote! {
        /// The function's data flow, as a Mermaid flowchart.
        #[inline]
        #vis fn #to_mermaid() -> #rt::String {
            #rt::ToOwned::to_owned(#mermaid)
        }

        /// The function's data flow, in Graphviz's DOT language.
        #[inline]
        #vis fn #to_dot() -> #rt::String {
            #rt::ToOwned::to_owned(#dot)
        }
    }
}

fn draw(flow: &Flow) -> Picture {
    let count = flow.nodes.len();
    let shown = reached(count, &flow.outputs, flow.edges.iter().map(|edge| (edge.to, edge.from)));
    let carries = flow.edges.iter().filter(|edge| !flow.nodes[edge.to].is_passive);
    let varied = reached(count, &flow.inputs, carries.map(|edge| (edge.from, edge.to)));

    let mut roles: Vec<Option<Role>> =
        (0..count).map(|at| shown[at].then_some(if varied[at] { Role::Operation } else { Role::Constant })).collect();
    flow.inputs.iter().for_each(|&at| roles[at] = Some(Role::Input));
    flow.outputs.iter().for_each(|&at| roles[at] = Some(Role::Output));

    // A region is drawn if anything in it is. Each comes after the one around it.
    let occupied: Vec<usize> = flow.nodes.iter().zip(&roles).filter_map(|(node, role)| role.and(node.region)).collect();
    let outwards = flow.regions.iter().enumerate().filter_map(|(at, region)| Some((at, region.parent?)));
    let (mut picture, mut clusters, mut drawn) = (Picture::default(), Vec::<Option<ClusterId>>::new(), 0);
    for (region, is_occupied) in flow.regions.iter().zip(reached(flow.regions.len(), &occupied, outwards)) {
        let parent = region.parent.and_then(|parent| clusters[parent]);
        drawn += usize::from(is_occupied);
        let is_drawn = is_occupied && drawn <= MOST_CLUSTERS;
        clusters.push(if is_drawn { Some(picture.cluster(&region.label, parent)) } else { parent });
    }

    let mut ids = Vec::<Option<NodeId>>::new();
    for (node, role) in flow.nodes.iter().zip(roles) {
        ids.push(role.map(|role| picture.node(role, &node.lines, node.region.and_then(|region| clusters[region]))));
    }
    for edge in &flow.edges {
        if let (Some(from), Some(to)) = (ids[edge.from], ids[edge.to]) {
            picture.edge(from, to, edge.label.as_deref());
        }
    }
    picture
}

/// For each of `count` points, whether `steps` lead to it from one of `starts`.
fn reached(count: usize, starts: &[usize], steps: impl Iterator<Item = (usize, usize)>) -> Vec<bool> {
    let mut next = vec![Vec::new(); count];
    steps.for_each(|(from, to)| next[from].push(to));
    let (mut reached, mut pending) = (vec![false; count], starts.to_vec());
    while let Some(at) = pending.pop() {
        reached[at] = true;
        pending.append(&mut next[at]);
    }
    reached
}
