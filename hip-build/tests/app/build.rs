use hip_build::{Build, Headers};

fn main() {
    Build::new().file("kernels/app.hip").committed("kernels/generated").compile("app");
    Build::new().file("kernels/types.hip").targets("gfx8").committed("kernels/generated").compile("types");
    Build::new()
        .file("kernels/bundled.hip")
        .headers(Headers::Bundled)
        .committed("kernels/generated")
        .compile("bundled");
}
