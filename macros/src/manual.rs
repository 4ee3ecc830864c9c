//! Turns a page of the manual into rustdoc's Markdown. The files link to each other by file name, which
//! suits a Markdown viewer, and rustdoc needs the paths of modules. Only `cargo doc` runs this.

use std::path::Path;
use std::{env, fs, io};

/// The text of `file`, a path in the package, or only that of its section `heading`.
pub fn page(file: &str, heading: Option<&str>) -> io::Result<String> {
    let file = Path::new(&env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join(file);
    let whole = fs::read_to_string(&file)?;
    let text = match heading {
        None => &whole,
        Some(heading) => whole
            .split("\n## ")
            .find_map(|section| section.strip_prefix(heading))
            .ok_or_else(|| io::Error::other("no such section"))?,
    };

    let mut pieces = text.split("](");
    let mut page = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (link, rest) = piece.split_at(piece.find([')', '#']).unwrap_or(0));
        page += &format!("]({}{rest}", target(&file, link)?);
    }
    Ok(page)
}

/// What rustdoc needs in place of a `link` from `file`.
fn target(file: &Path, link: &str) -> io::Result<String> {
    let name = link.rsplit('/').next().unwrap_or(link);
    Ok(match name.rsplit_once('.') {
        _ if link.contains("://") => link.to_owned(),
        Some(("README", "md")) => "crate".to_owned(),
        Some((page, "md")) => format!("crate::manual::{}", page.to_lowercase()),
        Some((example, "rs")) => format!("crate::manual::examples::{example}"),
        // Rustdoc copies no files, so the picture goes into the link.
        Some((_, "svg")) => {
            let bytes = fs::read(file.with_file_name(link))?;
            let escaped: String = bytes.iter().map(|byte| format!("%{byte:02X}")).collect();
            format!("data:image/svg+xml,{escaped}")
        }
        _ => link.to_owned(),
    })
}
