use super::{Features, X64};

#[test]
fn each_file_gives_its_expected_code() {
    crate::target::filetests::check_folder::<X64>("filetests", |cpu| match cpu {
        "bmi avx" => Some(Features { bmi: true, avx: true, avx2: false }),
        "avx2" => Some(Features { bmi: true, avx: true, avx2: true }),
        _ => None,
    });
}
