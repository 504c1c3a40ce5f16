// Loads and stores the images that passes hand to each other.
//
// An image is a texture array with a layer for each channel. Four horizontal neighbours, a quad,
// are stored together: in one texel if they are narrow, and otherwise in two.

// The largest value of a narrow image, except for the mask.
const MAX_NARROW = 255.0;

fn pack_narrow(values: vec4f, max_value: f32) -> vec2u {
    let unit = values / max_value;
    return vec2(pack2x16unorm(unit.xy), pack2x16unorm(unit.zw));
}

fn unpack_narrow(words: vec2u, max_value: f32) -> vec4f {
    return vec4f((words.xxyy >> vec4(0u, 16, 0, 16)) & vec4(0xffff)) * (max_value / 0xffff);
}

fn load_narrow(image: Image, channel: u32, quad: vec2i, max_value: f32) -> vec4f {
    return unpack_narrow(textureLoad(image, quad, channel, 0).xy, max_value);
}

fn load_quad(image: Image, channel: u32, quad: vec2i, max_value: f32) -> vec4f {
    if IS_NARROW {
        return load_narrow(image, channel, quad, max_value);
    }
    let left = vec2(2 * quad.x, quad.y);
    return bitcast<vec4f>(vec4(textureLoad(image, left, channel, 0).xy, textureLoad(image, left + vec2(1, 0), channel, 0).xy));
}

// The bits of one sample of an image that is not narrow.
fn load_bits(image: Image, channel: u32, position: vec2i) -> u32 {
    let texel = textureLoad(image, vec2(position.x >> 1, position.y), channel, 0);
    return select(texel.x, texel.y, (position.x & 1) == 1);
}

fn load_sample(image: Image, channel: u32, position: vec2i) -> f32 {
    if IS_NARROW {
        return load_quad(image, channel, vec2(position.x >> 2, position.y), MAX_NARROW)[position.x & 3];
    }
    return bitcast<f32>(load_bits(image, channel, position));
}

fn store_bits(channel: u32, quad: vec2i, bits: vec4u) {
    let left = vec2(2 * quad.x, quad.y);
    textureStore(result, left, channel, bits.xyxy);
    textureStore(result, left + vec2(1, 0), channel, bits.zwzw);
}

fn store_narrow(channel: u32, quad: vec2i, values: vec4f, max_value: f32) {
    textureStore(result, quad, channel, pack_narrow(values, max_value).xyxy);
}

fn store_quad(channel: u32, quad: vec2i, values: vec4f, max_value: f32) {
    if IS_NARROW {
        store_narrow(channel, quad, values, max_value);
    } else {
        store_bits(channel, quad, bitcast<vec4u>(values));
    }
}

// `corner` is the position of the first sample, and starts a quad.
fn load_block(image: Image, channel: u32, corner: vec2i) -> Block {
    let quad = vec2(corner.x >> 2, corner.y);
    return Block(
        load_quad(image, channel, quad, MAX_NARROW),
        load_quad(image, channel, quad + vec2(0, 1), MAX_NARROW),
        load_quad(image, channel, quad + vec2(0, 2), MAX_NARROW),
        load_quad(image, channel, quad + vec2(0, 3), MAX_NARROW),
    );
}

fn store_block(channel: u32, corner: vec2i, block: Block) {
    let quad = vec2(corner.x >> 2, corner.y);
    store_quad(channel, quad, block[0], MAX_NARROW);
    store_quad(channel, quad + vec2(0, 1), block[1], MAX_NARROW);
    store_quad(channel, quad + vec2(0, 2), block[2], MAX_NARROW);
    store_quad(channel, quad + vec2(0, 3), block[3], MAX_NARROW);
}

fn pick(values: vec4f, lanes: vec4i) -> vec4f {
    return vec4(values[lanes.x], values[lanes.y], values[lanes.z], values[lanes.w]);
}

// The samples of a row at `columns`, which are at most three apart.
fn gather_image(image: Image, channel: u32, columns: vec4i, y: i32, max_value: f32) -> vec4f {
    let quads = columns >> vec4(2);
    let first = min(min(quads.x, quads.y), min(quads.z, quads.w));
    let left = load_quad(image, channel, vec2(first, y), max_value);
    let right = load_quad(image, channel, vec2(first + 1, y), max_value);
    return select(pick(right, columns & vec4(3)), pick(left, columns & vec4(3)), quads == vec4(first));
}
