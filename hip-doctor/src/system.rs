//! `hip-doctor` with no command.

use hip::diagnosis::{self, Variable};
use hip::{Device, Platform, Runtime};
use hip_build::{AmdCompiler, NvidiaCompiler};
use hip_sys::{Library, LoadError};
use serde_json::json;

use crate::{Item, Report, Result, Status, libraries};

const INSTALL: &str = "Install ROCm's HIP runtime (on Windows, AMD's display driver), or set HIP_RUNTIME_PATH to it";

pub fn run() -> Result<Report> {
    let (platform, runtime) = open()?;
    let devices = runtime.as_ref().map_or(&[][..], Runtime::devices);
    let mut report = Report { lines: Vec::new(), json: json!({}), status: Status::Done };
    report.add("platform", Item { text: platform.to_string(), json: platform.to_string().into() });
    report.add("runtime", runtime.as_ref().map_or_else(Item::missing, runtime_item));
    report.add("hipRTC", rtc_item(platform));
    report.add("compiler", compiler_item(platform));
    report.add_list("gpu", "devices", devices.iter().map(device_item).collect());
    report.add_list("library", "libraries", libraries::items(devices));
    report.add_list("variable", "variables", diagnosis::variables().iter().map(variable_item).collect());
    report.add_list("problem", "problems", problems(platform, &runtime));
    Ok(report)
}

/// The runtime that a program would get. If it would get none, the one that comes closest.
fn open() -> Result<(Platform, hip::Result<Runtime>)> {
    let with_platform = |platform| (platform, Runtime::open(platform));
    if let Some(forced) = Platform::from_env()? {
        return Ok(with_platform(forced));
    }
    if let Ok(runtime) = Runtime::global() {
        return Ok((runtime.platform(), Ok(runtime.clone())));
    }
    let only_nvidia = Library::runtime().is_err() && hip_nvidia::table().is_ok();
    Ok(with_platform(if only_nvidia { Platform::Nvidia } else { Platform::Amd }))
}

impl Report {
    fn add(&mut self, name: &str, item: Item) {
        self.add_lines(name, &item.text);
        self.json[name.to_ascii_lowercase()] = item.json;
    }

    fn add_list(&mut self, name: &str, key: &str, items: Vec<Item>) {
        if items.is_empty() {
            self.add_lines(name, "none");
        }
        items.iter().for_each(|item| self.add_lines(name, &item.text));
        self.json[key] = items.into_iter().map(|item| item.json).collect();
    }

    fn add_lines(&mut self, name: &str, text: &str) {
        let mut label = format!("{name}:");
        self.lines.extend(text.lines().map(|line| format!("{:10}{line}", std::mem::take(&mut label))));
    }
}

fn runtime_item(runtime: &Runtime) -> Item {
    let (version, path) = (runtime.version().to_string(), runtime.library().map(path_of));
    let text = match (runtime.platform(), &path) {
        (_, Some(path)) => format!("HIP {version} at {path}"),
        (Platform::Nvidia, _) => format!("the CUDA driver, as HIP {version}"),
        _ => format!("the simulator, as HIP {version}"),
    };
    Item { text, json: json!({ "version": version, "path": path }) }
}

fn rtc_item(platform: Platform) -> Item {
    let found = |library: std::result::Result<Library, LoadError>| match library.as_ref().map(path_of) {
        Ok(path) => Item { json: json!({ "path": path }), text: path },
        Err(error) => Item::missing(format!("only compiling at run time needs it; {error}")),
    };
    match platform {
        Platform::Nvidia => found(hip_nvidia::rtc_library().cloned()),
        _ => Library::runtime().map_or_else(|_| Item::missing("none, without AMD's runtime"), |it| found(it.rtc())),
    }
}

fn compiler_item(platform: Platform) -> Item {
    let item = match platform {
        Platform::Nvidia => NvidiaCompiler::find().map(|compiler| Item {
            text: compiler.to_string(),
            json: json!({ "version": compiler.version(), "path": compiler.path().display().to_string() }),
        }),
        _ => AmdCompiler::find().map(|compiler| amd_compiler_item(&compiler)),
    };
    item.unwrap_or_else(|error| Item::missing(format!("only building kernels needs one; {error}")))
}

fn amd_compiler_item(compiler: &AmdCompiler) -> Item {
    let headers = compiler.rocm_headers().map(|folder| folder.display().to_string());
    let libraries: Vec<_> = compiler.device_libraries().iter().map(|folder| folder.display().to_string()).collect();
    let text = format!(
        "{compiler}\nheaders: {}\ndevice libraries: {}",
        headers.as_deref().unwrap_or("those that come with hip-build"),
        if libraries.is_empty() { "none".into() } else { libraries.join(", ") },
    );
    let (version, path) = (compiler.version(), compiler.path().display().to_string());
    Item { text, json: json!({ "version": version, "path": path, "headers": headers, "device_libraries": libraries }) }
}

fn device_item(device: &Device) -> Item {
    let (index, properties, processor) = (device.index(), device.properties(), device.target().processor());
    let family = processor.map(|processor| processor.family().to_string());
    let family_target = processor.and_then(|processor| processor.generic()).map(|target| target.to_string());
    let facts = [
        Some(properties.target.to_string()),
        family.clone(),
        family_target.as_ref().map(|target| format!("family target {target}")),
        properties.is_integrated.then(|| "integrated".into()),
        Some(format!("{} MiB", properties.total_memory >> 20)),
        Some(format!("waves of {}", properties.wave_size)),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().collect();
    let json = json!({
        "index": index,
        "name": properties.name,
        "target": properties.target.to_string(),
        "family": family,
        "family_target": family_target,
        "integrated": properties.is_integrated,
        "memory": properties.total_memory,
        "wave_size": properties.wave_size,
    });
    Item { text: format!("{index}: {}: {}", properties.name, facts.join(", ")), json }
}

fn variable_item(Variable { name, value, effect, .. }: &Variable) -> Item {
    Item { text: format!("{name}={value:?} {effect}"), json: json!({ "name": name, "value": value, "effect": effect }) }
}

fn problems(platform: Platform, runtime: &hip::Result<Runtime>) -> Vec<Item> {
    let problem = |cause: &str, cure: &str| Item {
        text: format!("{cause}\n{cure}"),
        json: json!({ "cause": cause, "cure": cure }),
    };
    let unopened = runtime.as_ref().err().map(|error| match (platform, error.kind()) {
        (Platform::Amd, hip::ErrorKind::NoRuntime) => problem("no HIP runtime could be loaded", INSTALL),
        (Platform::Nvidia, _) => problem("the CUDA driver did not start", "See what `nvidia-smi` says"),
        _ => problem("the runtime did not start", "See its error above"),
    });
    let is_diagnosable = runtime.is_ok() || platform == Platform::Amd;
    let findings = if is_diagnosable { diagnosis::findings(runtime.as_ref().ok()) } else { Vec::new() };
    unopened.into_iter().chain(findings.iter().map(|finding| problem(&finding.cause, &finding.cure))).collect()
}

fn path_of(library: &Library) -> String {
    library.path().display().to_string()
}
