// What every shader is given; this file is put in front of each.

// Whether the step's source is the input frame, and not `source0`.
override READS_FRAME: bool;
override SAMPLE_BYTES: u32;
// Whether every row of the input starts at a whole word.
override IS_ALIGNED: bool;
// Whether the input's colour is multiplied by its alpha as it is read.
override PREMULTIPLIES: bool;
// Whether values are stored in 16 bits, and not as floats.
override IS_NARROW: bool;
// The same for `drawn_mask`.
override HAS_NARROW_MASK: bool;
// Whether each sample has a weight, which is filtered along with it. See weighted.wgsl.
override IS_WEIGHTED: bool;

const WORKGROUP = 128u;
const ALPHA = 3u;
const LANES = vec4(0, 1, 2, 3);

// Four rows of four samples.
alias Block = mat4x4f;

fn splat(value: f32) -> Block {
    return Block(vec4(value), vec4(value), vec4(value), vec4(value));
}

fn product(a: Block, b: Block) -> Block {
    return Block(a[0] * b[0], a[1] * b[1], a[2] * b[2], a[3] * b[3]);
}

// Where the samples of one channel lie in the frame. The x of RGBx takes the place of alpha.
struct Component {
    plane: u32,
    // Samples of the plane before this component's first, and from one of its own to the next.
    offset: i32,
    step: i32,
    last_input_row: i32,
    size: vec2i,
    // Pixels from one sample to the next.
    subsampling: vec2i,
}

// Result i lies at (i · step + origin) / denominator in the source.
struct Filter {
    kind: u32,
    step: i32,
    origin: i32,
    denominator: i32,
    // How far the weights reach to each side.
    radius: f32,
    // A Gaussian's weight at distance d is 2^(exponent · d²).
    exponent: f32,
    // Where a convolution's weights start in `entries`, and the blocks that four results need.
    weights: u32,
    blocks: u32,
}

struct Channel {
    across: Filter,
    down: Filter,
    size: vec2i,
    source_size: vec2i,
    // Ranges of `entries`.
    taps: vec2u,
    operations: vec2u,
    // The samples in a row of a tile.
    tile_width: i32,
    // The source's samples under those, and how many more the filter reads on each side.
    tile_span: f32,
    halo: i32,
    // SKIP, COMPUTE or REUSE in tile.wgsl.
    action: u32,
    black: f32,
    // The exponent of a squared difference in window.wgsl, or the fixed-point scale in shape_mean.wgsl.
    factor: f32,
    // What scaled.wgsl scales about.
    centre: vec2f,
}

// The channels that one workgroup makes: those of a plane of the frame, or one of an image.
struct Plane {
    // With alpha first.
    channels: vec4u,
    count: u32,
    row_bytes: i32,
    // The rows of the field in the output.
    rows: i32,
    // How many invocations share a window in reduce.wgsl.
    segments: u32,
}

struct Params {
    components: array<Component, 4>,
    channels: array<Channel, 4>,
    planes: array<Plane, 4>,
    frame_size: vec2i,
    // The block of pixels that a chroma sample reduces.
    footprint: vec2i,
    // The field's place among the rows of the frame.
    first_row: i32,
    row_step: i32,
    shift: u32,
    max_code: u32,
    // Under a smaller alpha, premultiplied colour is written as black.
    min_alpha: f32,
    gain_or_level: f32,
    // MAGNITUDE, THRESHOLD or DIRECTED in gradient.wgsl.
    response: u32,
    is_mean: u32,
    // See weighted.wgsl.
    least_weight: f32,
    first_weight_layer: u32,
    entries: array<vec4u, 256>,
}

struct Mask {
    // Two corners, in pixels. The mask is zero outside them.
    extent: vec4f,
    count: u32,
    elliptical: u32,
    feather: f32,
    inverted: u32,
    // Zero without an image.
    image_size: vec2i,
    // The floats of `count` bounds, and then the image's bytes, row by row.
    data: array<u32>,
}

// Where each plane of a frame lies in its buffer, in bytes. A negative stride wraps around.
struct Placement {
    offsets: vec4u,
    strides: vec4u,
}

struct Placements {
    input: Placement,
    output: Placement,
}

alias Image = texture_2d_array<u32>;

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var source0: Image;
@group(0) @binding(2) var source1: Image;
@group(0) @binding(3) var source2: Image;
@group(0) @binding(4) var drawn_mask: Image;
@group(0) @binding(5) var result: texture_storage_2d_array<rg32uint, write>;
@group(1) @binding(0) var<storage> input: array<u32>;
@group(2) @binding(0) var<storage, read_write> output: array<u32>;
@group(3) @binding(0) var<storage> mask: Mask;
var<immediate> placements: Placements;

// The samples that stand at `positions` when a row is continued as cba|abc|cba.
fn mirror(positions: vec4i, length: i32) -> vec4i {
    var ahead = max(positions, -1 - positions);
    // This runs at most once. Unlike an `if`, a loop is skipped even by drivers that mask lanes.
    while any(ahead >= vec4(2 * length)) {
        ahead %= 2 * length;
    }
    return min(ahead, 2 * length - 1 - ahead);
}
