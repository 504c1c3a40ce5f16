//! Metal and DirectX cannot be run everywhere, but the shaders' translation for them can.

use naga::back::pipeline_constants::process_overrides;
use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Expression, Module, TypeInner};

use super::{Neighbourhood, Shader, Variant};

/// Constants select code only in the driver, so these have all that is to be translated.
fn variants() -> impl Iterator<Item = Variant> {
    use Neighbourhood::*;
    let steps = [
        Pointwise, Separable, Taps, Gradient, Subsample, Scaled, Median, Bilateral,
    ];
    let others = [
        Shader::Reduce,
        Shader::RunningMean,
        Shader::ShapeMean,
        Shader::Hysteresis,
        Shader::Mask,
        Shader::Convert,
    ];
    let all = steps
        .map(|step| (Shader::Tile, step))
        .into_iter()
        .chain(others.map(|shader| (shader, Pointwise)));
    all.map(|(shader, neighbourhood)| Variant {
        shader,
        neighbourhood,
        sample_bytes: 1,
        ..Variant::default()
    })
}

/// wgpu's own error names only the shader; these show the line.
fn parse(source: &str) -> (Module, ModuleInfo) {
    let module = naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::IMMEDIATES)
        .validate(&module)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    (module, info)
}

fn specialised(variant: Variant) -> (Module, ModuleInfo) {
    let (module, info) = parse(&variant.source());
    let constants = variant
        .constants()
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value))
        .collect();
    let (module, info) = process_overrides(&module, &info, None, &constants).unwrap();
    (module.into_owned(), info.into_owned())
}

#[test]
fn every_shader_translates_to_metal() {
    let options = msl::Options {
        lang_version: (2, 0),
        ..Default::default()
    };
    for variant in variants() {
        let (module, info) = specialised(variant);
        let (_, written) = msl::write_string(&module, &info, &options, &Default::default())
            .unwrap_or_else(|error| panic!("{variant:?}: {error}"));
        let entries = written.entry_point_names;
        assert!(matches!(entries[..], [Ok(_)]), "{variant:?}: {entries:?}");
    }
}

#[test]
fn every_shader_translates_to_hlsl_for_fxc() {
    let options = hlsl::Options {
        shader_model: hlsl::ShaderModel::V5_1,
        immediates_target: Some(Default::default()),
        ..Default::default()
    };
    for variant in variants() {
        let (module, info) = specialised(variant);
        let written = hlsl::Writer::new(String::new(), &options, &Default::default())
            .write(&module, &info, None)
            .unwrap_or_else(|error| panic!("{variant:?}: {error}"));
        let entries = written.entry_point_names;
        assert!(matches!(entries[..], [Ok(_)]), "{variant:?}: {entries:?}");
    }
}

/// The places that could write to a vector or a matrix at an index that is no constant.
fn dynamic_writes(source: &str) -> Vec<&str> {
    let (module, info) = parse(source);
    let functions = (module.functions.iter()).map(|(handle, function)| (function, &info[handle]));
    let main = (&module.entry_points[0].function, info.get_entry_point(0));
    let mut places = Vec::new();
    for (function, info) in functions.chain([main]) {
        for (handle, expression) in function.expressions.iter() {
            let &Expression::Access { base, .. } = expression else {
                continue;
            };
            let pointer = info[base].ty.inner_with(&module.types);
            let is_writable = (pointer.pointer_space())
                .is_some_and(|space| space.access().contains(naga::StorageAccess::STORE));
            let has_lanes = pointer.pointer_base_type().is_some_and(|base| {
                let base = base.inner_with(&module.types);
                matches!(base, TypeInner::Vector { .. } | TypeInner::Matrix { .. })
            });
            if is_writable && has_lanes {
                places.push(&source[function.expressions.get_span(handle)]);
            }
        }
    }
    places
}

/// naga translates them, but FXC, which DirectX falls back on, refuses the result.
#[test]
fn no_shader_writes_to_a_vector_at_a_dynamic_index() {
    let sample = "@compute @workgroup_size(1) fn main(@builtin(local_invocation_index) i: u32) {
        var v = vec4f(); var m = mat4x4f(); let fixed = v;
        v[i] = fixed[i]; v[1] = 2; m[0][i] += 1; m[i].x = 1;
    }";
    assert_eq!(dynamic_writes(sample), ["v[i]", "m[0][i]", "m[i]"]);
    for variant in variants() {
        assert_eq!(dynamic_writes(&variant.source()), [""; 0], "{variant:?}");
    }
}
