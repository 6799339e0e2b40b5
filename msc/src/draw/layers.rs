//! Lays a directed graph out in layers, after Sugiyama, Tagawa and Toda.

use super::Pair;

const GAP: f64 = 18.0;
const LAYER_GAP: f64 = 16.0;
/// How often the layers are reordered by the mean position of their neighbours, down and up in turn.
const SWEEPS: usize = 8;

/// An arc between different vertices.
pub struct Link {
    pub from: usize,
    pub to: usize,
    pub label_size: Pair,
}

pub struct Route {
    /// The vertices and bends of an arc from top to bottom. Its label is at the second.
    pub nodes: Vec<usize>,
    pub is_upwards: bool,
}

pub struct Placement {
    /// The centre of each vertex, and then of each bend.
    pub centres: Vec<Pair>,
    pub routes: Vec<Route>,
    pub sizes: Vec<Pair>,
    pub size: Pair,
}

/// Places vertices of these sizes, and the arcs between them.
pub fn place(mut sizes: Vec<Pair>, arcs: &[Link]) -> Placement {
    let order = depth_first_order(sizes.len(), arcs);
    let mut position = vec![0; sizes.len()];
    order.iter().enumerate().for_each(|(at, vertex)| position[*vertex] = at);
    let downwards =
        |&Link { from, to, .. }: &Link| if position[from] < position[to] { (from, to) } else { (to, from) };
    // Vertices are on the even layers, so that each arc has a bend for its label.
    let mut layer = vec![0; sizes.len()];
    let mut sorted: Vec<_> = arcs.iter().map(downwards).collect();
    sorted.sort_by_key(|&(top, _)| position[top]);
    sorted.iter().for_each(|&(top, bottom)| layer[bottom] = layer[bottom].max(layer[top] + 2));
    let mut routes = Vec::new();
    for arc in arcs {
        let (top, bottom) = downwards(arc);
        let mut route = vec![top];
        for at in layer[top] + 1..layer[bottom] {
            route.push(sizes.len());
            sizes.push(if route.len() == 2 { arc.label_size } else { (0.0, 0.0) });
            layer.push(at);
        }
        route.push(bottom);
        routes.push(Route { nodes: route, is_upwards: top != arc.from });
    }
    let mut layers = vec![Vec::new(); layer.iter().max().map_or(0, |it| it + 1)];
    layer.iter().enumerate().for_each(|(vertex, at)| layers[*at].push(vertex));
    let mut neighbours = vec![[Vec::new(), Vec::new()]; sizes.len()];
    for pair in routes.iter().flat_map(|it| it.nodes.windows(2)) {
        neighbours[pair[1]][0].push(pair[0]);
        neighbours[pair[0]][1].push(pair[1]);
    }
    let mut x = vec![0.0; sizes.len()];
    for sweep in 0..=SWEEPS {
        let (side, count) = (sweep % 2, layers.len());
        for at in (0..count).map(|at| if side == 0 { at } else { count - 1 - at }) {
            let mean = |all: &[usize]| {
                (!all.is_empty()).then(|| all.iter().map(|it| x[*it]).sum::<f64>() / all.len() as f64)
            };
            let mut wanted: Vec<_> =
                layers[at].iter().map(|it| (mean(&neighbours[*it][side]).unwrap_or(x[*it]), *it)).collect();
            wanted.sort_by(|(a, _), (b, _)| a.total_cmp(b));
            layers[at] = wanted.iter().map(|&(_, vertex)| vertex).collect();
            spread(&wanted, &sizes, &mut x);
        }
    }
    let edges = x.iter().zip(&sizes).map(|(x, size)| (x - size.0 / 2.0, x + size.0 / 2.0));
    let (left, right) = edges.reduce(|all, it| (all.0.min(it.0), all.1.max(it.1))).unwrap_or_default();
    let (mut centres, mut top) = (vec![(0.0, 0.0); sizes.len()], 0.0);
    for members in &layers {
        let height = members.iter().map(|it| sizes[*it].1).fold(0.0, f64::max);
        members.iter().for_each(|it| centres[*it] = (x[*it] - left, top + height / 2.0));
        top += height + LAYER_GAP;
    }
    Placement { centres, routes, sizes, size: (right - left, top) }
}

/// The reverse postorder of a depth-first search, in which only the arcs that close a cycle go back.
fn depth_first_order(count: usize, arcs: &[Link]) -> Vec<usize> {
    let mut next = vec![Vec::new(); count];
    arcs.iter().rev().for_each(|it| next[it.from].push(it.to));
    let (mut seen, mut order) = (vec![false; count], Vec::new());
    for start in 0..count {
        let mut stack = if std::mem::replace(&mut seen[start], true) { Vec::new() } else { vec![start] };
        while let Some(&at) = stack.last() {
            match next[at].pop() {
                Some(to) if !std::mem::replace(&mut seen[to], true) => stack.push(to),
                Some(_) => {}
                None => order.extend(stack.pop()),
            }
        }
    }
    order.reverse();
    order
}

/// Puts the members of a layer as near as can be to where they are wanted, by pooling those that collide.
fn spread(wanted: &[(f64, usize)], sizes: &[Pair], x: &mut [f64]) {
    let mut room = 0.0;
    let offset = |(_, it): &(f64, usize)| {
        room += sizes[*it].0 + GAP;
        room - (sizes[*it].0 + GAP) / 2.0
    };
    let offsets: Vec<f64> = wanted.iter().map(offset).collect();
    // Each pool is the sum of the shifts that its members want, and their number.
    let mut pools: Vec<(f64, usize)> = Vec::new();
    for ((target, _), offset) in wanted.iter().zip(&offsets) {
        let mut pool = (target - offset, 1);
        while let Some(last) = pools.pop_if(|last| last.0 / last.1 as f64 > pool.0 / pool.1 as f64) {
            pool = (pool.0 + last.0, pool.1 + last.1);
        }
        pools.push(pool);
    }
    let shifts = pools.iter().flat_map(|(sum, count)| std::iter::repeat_n(sum / *count as f64, *count));
    for (at, shift) in shifts.enumerate() {
        let (_, vertex) = wanted[at];
        x[vertex] = offsets[at] + shift;
    }
}
