// Canny's edges from a directed gradient, by union-find. However long an edge is, it takes three phases.
//
// Pixel i has label i + 1, and `parents` leads from each label to a smaller one of the same edge, or
// to itself. All strong pixels lead to label 0, so a pixel is an edge if it ends up leading there.

override PHASE: u32;

const STRONG = 0u;
const NO_EDGE = ~0u;

// It is bound in place of the output frame.
@group(2) @binding(0) var<storage, read_write> parents: array<atomic<u32>>;

fn label_at(position: vec2i) -> u32 {
    return u32(position.y * params.channels[0].size.x + position.x + 1);
}

fn mirrored(position: vec2i) -> vec2i {
    return clamp(position, vec2(0), params.channels[0].size - 1);
}

fn magnitude(position: vec2i) -> f32 {
    return bitcast<f32>(load_bits(source0, 0, position) & ~3u);
}

// The first entry has both levels.
fn classify(position: vec2i) -> u32 {
    // `DIRECTIONS` in plan/step.rs.
    let direction = load_bits(source0, 0, position) & 3;
    let step = vec2(vec4(1, 0, 1, -1)[direction], i32(direction > 0));
    let own = magnitude(position);
    let behind = mirrored(position - step);
    // A pixel cannot exceed its own mirror image.
    let previous = select(magnitude(behind), 0.0, all(behind == position));
    let levels = bitcast<vec4f>(params.entries[0]);
    if own <= previous || own < magnitude(mirrored(position + step)) || own < levels.x {
        return NO_EDGE;
    }
    return select(label_at(position), STRONG, own >= levels.y);
}

// It shortens the way for later searches.
fn find_root(start: u32) -> u32 {
    var label = start;
    var parent = atomicLoad(&parents[label]);
    while parent < label {
        let grandparent = atomicLoad(&parents[parent]);
        if grandparent < parent {
            atomicMin(&parents[label], grandparent);
        }
        label = parent;
        parent = grandparent;
    }
    return label;
}

fn join(first: u32, second: u32) {
    var pair = vec2(find_root(first), find_root(second));
    while pair.x != pair.y {
        let larger = max(pair.x, pair.y);
        let smaller = min(pair.x, pair.y);
        // If another invocation has given it a parent meanwhile, that parent must be joined too.
        let parent = atomicMin(&parents[larger], smaller);
        pair = vec2(find_root(select(smaller, parent, parent < larger)), find_root(smaller));
    }
}

fn join_neighbours(position: vec2i) {
    let parent = atomicLoad(&parents[label_at(position)]);
    // A weak neighbour of a strong pixel joins it by itself.
    if parent == NO_EDGE || parent == STRONG {
        return;
    }
    for (var index = 0; index < 9; index++) {
        let neighbour = label_at(mirrored(position + vec2(index % 3, index / 3) - 1));
        if atomicLoad(&parents[neighbour]) != NO_EDGE {
            join(label_at(position), neighbour);
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let quad = vec2i(id.xy);
    let count = min(4, params.channels[0].size.x - 4 * quad.x);
    var edges = vec4f();
    for (var lane = 0; lane < count; lane++) {
        let position = vec2(4 * quad.x + lane, quad.y);
        switch PHASE {
            case 0: { atomicStore(&parents[label_at(position)], classify(position)); }
            case 1: { join_neighbours(position); }
            default: { edges += vec4f(LANES == vec4(lane)) * f32(find_root(label_at(position)) == STRONG); }
        }
    }
    if PHASE == 2 && count > 0 {
        store_quad(0, quad, edges, 1);
    }
}
