// Reads the input frame, in any format and at any alignment.

fn frame_row(field_row: i32) -> i32 {
    return params.first_row + field_row * params.row_step;
}

// A field that has no row in the plane uses the other field's.
fn input_row_start(component: Component, field_row: i32) -> u32 {
    let row = u32(min(frame_row(field_row), component.last_input_row));
    return placements.input.offsets[component.plane] + row * placements.input.strides[component.plane];
}

// The bytes at `addresses`, each followed by the rest of its word.
fn load_bytes(addresses: vec4u) -> vec4u {
    let at = addresses / 4;
    return vec4(input[at.x], input[at.y], input[at.z], input[at.w]) >> (addresses % 4 * 8);
}

// The samples of a row at `columns`, as the input stores them.
fn gather_stored(channel: u32, columns: vec4i, y: i32) -> vec4u {
    let component = params.components[channel];
    let addresses = input_row_start(component, y) + vec4u(component.offset + columns * component.step) * SAMPLE_BYTES;
    let low = load_bytes(addresses);
    if SAMPLE_BYTES == 1 {
        return low & vec4(0xff);
    }
    if IS_ALIGNED {
        return low & vec4(0xffff);
    }
    return (low & vec4(0xff)) | ((load_bytes(addresses + 1) & vec4(0xff)) << vec4(8));
}

fn decode(stored: vec4u) -> vec4f {
    if SAMPLE_BYTES == 1 {
        return vec4f(stored);
    }
    return vec4f((stored >> vec4(params.shift)) & vec4(params.max_code));
}

fn gather_frame(channel: u32, columns: vec4i, y: i32) -> vec4f {
    var values = decode(gather_stored(channel, columns, y));
    if PREMULTIPLIES && channel != ALPHA {
        values *= decode(gather_stored(ALPHA, columns, y)) / f32(params.max_code);
    }
    return values;
}

// The samples of the step's source at `columns`, which are at most three apart.
fn gather_source(channel: u32, columns: vec4i, y: i32) -> vec4f {
    if READS_FRAME {
        return gather_frame(channel, columns, y);
    }
    return gather_image(source0, channel, columns, y, MAX_NARROW);
}

fn load_word(address: u32) -> u32 {
    if IS_ALIGNED {
        return input[address / 4];
    }
    // In two shifts, because one of 32 bits would do nothing.
    let bits = address % 4 * 8;
    return (input[address / 4] >> bits) | ((input[address / 4 + 1] << 1) << (31 - bits));
}

// A quad of the step's source. In a frame, that is four consecutive samples of the channel's plane,
// whichever components they belong to.
fn load_interleaved(channel: u32, quad: vec2i) -> vec4f {
    if !READS_FRAME {
        return load_quad(source0, channel, quad, MAX_NARROW);
    }
    let address = input_row_start(params.components[channel], quad.y) + u32(quad.x) * 4 * SAMPLE_BYTES;
    var stored = (vec4(load_word(address)) >> vec4(0u, 8, 16, 24)) & vec4(0xff);
    if SAMPLE_BYTES == 2 {
        stored = vec2(load_word(address), load_word(address + 4)).xxyy >> vec4(0u, 16, 0, 16);
    }
    let values = decode(stored);
    if !PREMULTIPLIES {
        return values;
    }
    let is_alpha = LANES == vec4(params.components[ALPHA].offset);
    return select(values * dot(values, vec4f(is_alpha) / f32(params.max_code)), values, is_alpha);
}

// Where the samples of a channel lie among those that a filter loads: offset and step.
fn interleaving(channel: u32) -> vec2i {
    let component = params.components[channel];
    return select(vec2(0, 1), vec2(component.offset, component.step), READS_FRAME && !IS_WEIGHTED);
}
