// How much of the effect each pixel gets, from 0 to 1: the largest value that the mask's image or
// any shape gives it.
//
// A workgroup first collects the shapes that overlap its tile, so a shape costs time only for the
// pixels near it.

// `TILE` in passes/mask.rs: the quads of a workgroup.
const TILE = vec2(8u, 16u);

struct Bounds {
    start: vec2f,
    end: vec2f,
}

var<workgroup> nearby: array<Bounds, WORKGROUP>;
var<workgroup> nearby_count: atomic<u32>;

// The centre of the quad's first pixel, in the frame.
fn centre_of(quad: vec2u) -> vec2f {
    let row = min(frame_row(i32(quad.y)), params.frame_size.y - 1);
    return vec2(f32(4 * quad.x), f32(row)) + 0.5;
}

fn distance_to_rectangle(bounds: Bounds, x: vec4f, y: f32) -> vec4f {
    let dx = max(max(bounds.start.x - x, x - bounds.end.x), vec4(0.0));
    let dy = max(max(bounds.start.y - y, y - bounds.end.y), 0.0);
    return sqrt(dx * dx + dy * dy);
}

// Measured along the line to the centre. Inside the ellipse, it is zero or negative.
fn distance_to_ellipse(bounds: Bounds, x: vec4f, y: f32) -> vec4f {
    // Counted in half pixels, the radii and offsets are whole numbers.
    let radii = bounds.end - bounds.start;
    let dx = 2 * x - (bounds.start.x + bounds.end.x);
    let dy = 2 * y - (bounds.start.y + bounds.end.y);
    let u = dx / radii.x;
    let v = dy / radii.y;
    let squared = u * u + v * v;

    // Floats would put some pixels on the wrong side. Close to the outline, the same equation
    // without its divisors fits in an integer, however often its terms wrap around.
    let area = radii.x * radii.y;
    let whole = vec2i(radii);
    let a = vec4i(dx) * whole.y;
    let b = i32(dy) * whole.x;
    let c = whole.x * whole.y;
    let is_close = abs(squared - 1) * area < vec4(0x1p30 / area);
    let excess = select(squared - 1, vec4f(a * a + b * b - c * c) / area / area, is_close);

    // 1 − 1/r of the way to the centre, where r² − 1 is the excess.
    return sqrt(dx * dx + dy * dy) / 2 * excess / max(squared + sqrt(squared), vec4(1.0));
}

fn opacity(bounds: Bounds, x: vec4f, y: f32) -> vec4f {
    var distance: vec4f;
    if mask.elliptical != 0 {
        distance = distance_to_ellipse(bounds, x, y);
    } else {
        distance = distance_to_rectangle(bounds, x, y);
    }
    if mask.feather == 0 {
        return vec4f(distance <= vec4(0.0));
    }
    return 1 - smoothstep(vec4(0.0), vec4(mask.feather), distance);
}

// For four pixels along one axis, the two samples of the image that each lies between.
struct Neighbours {
    before: vec4i,
    after: vec4i,
    fraction: vec4f,
}

// In integers, so that a pixel that lies on a sample gets nothing of the next.
fn neighbours(pixels: vec4i, frame_length: i32, image_length: i32) -> Neighbours {
    let numerator = max((2 * pixels + 1) * image_length - frame_length, vec4(0));
    let denominator = 2 * frame_length;
    // Integer division is slow. A quotient in floats is off by one at most, which its remainder shows.
    let reciprocal = 1 / f32(denominator);
    let estimate = vec4i(vec4f(numerator) * reciprocal);
    let remainder = numerator - estimate * denominator;
    let before = estimate + vec4i(remainder >= vec4(denominator)) - vec4i(remainder < vec4(0));
    let last = vec4(image_length - 1);
    let fraction = vec4f(numerator - before * denominator) * reciprocal;
    return Neighbours(min(before, last), min(before + 1, last), fraction);
}

fn load_words(at: vec4u) -> vec4u {
    return vec4(mask.data[at.x], mask.data[at.y], mask.data[at.z], mask.data[at.w]);
}

fn load_codes(indices: vec4i) -> vec4f {
    let at = vec4u(indices);
    return vec4f((load_words(4 * mask.count + at / 4) >> (at % 4 * 8)) & vec4(255u));
}

fn sample_row(columns: Neighbours, row: i32) -> vec4f {
    let before = load_codes(row * mask.image_size.x + columns.before);
    let after = load_codes(row * mask.image_size.x + columns.after);
    return before + columns.fraction * (after - before);
}

// The image's value at four pixels from `first` rightwards.
fn sample_image(first: vec2i) -> vec4f {
    let columns = neighbours(first.x + vec4(0, 1, 2, 3), params.frame_size.x, mask.image_size.x);
    let rows = neighbours(vec4(first.y), params.frame_size.y, mask.image_size.y);
    let above = sample_row(columns, rows.before.x);
    let codes = above + rows.fraction.x * (sample_row(columns, rows.after.x) - above);
    // A GPU's 255 / 255 need not be 1, and once inverted it must be exactly 0.
    return select(codes / 255, vec4(1.0), codes == vec4(255.0));
}

@compute @workgroup_size(TILE.x, TILE.y)
fn main(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let tile_start = centre_of(group.xy * TILE) - mask.feather;
    let tile_end = centre_of((group.xy + 1) * TILE) + mask.feather;
    let centre = centre_of(id.xy);

    var largest = vec4f();
    if mask.image_size.x > 0 {
        largest = sample_image(vec2i(centre));
    }
    for (var first = 0u; first < mask.count; first += WORKGROUP) {
        atomicStore(&nearby_count, 0);
        workgroupBarrier();
        if first + thread < mask.count {
            let edges = bitcast<vec4f>(load_words(4 * (first + thread) + vec4(0u, 1, 2, 3)));
            let bounds = Bounds(edges.xy, edges.zw);
            if all(bounds.start < tile_end) && all(bounds.end > tile_start) {
                nearby[atomicAdd(&nearby_count, 1)] = bounds;
            }
        }
        workgroupBarrier();
        let count = atomicLoad(&nearby_count);
        for (var index = 0u; index < count && any(largest < vec4(1.0)); index++) {
            largest = max(largest, opacity(nearby[index], centre.x + vec4(0.0, 1, 2, 3), centre.y));
        }
        workgroupBarrier();
    }
    let quad = vec2i(id.xy);
    let size = params.components[0].size;
    if any(quad * vec2(4, 1) >= size) {
        return;
    }
    // Zeros past the end of a row leave a chroma sample's maximum as it is.
    let values = select(largest, 1 - largest, mask.inverted != 0) * vec4f(4 * quad.x + LANES < vec4(size.x));
    if HAS_NARROW_MASK {
        store_narrow(0, quad, values, 1);
    } else {
        store_quad(0, quad, values, 1);
    }
}
