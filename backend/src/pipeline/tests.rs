use super::within_limit;
use crate::repr::Image;
use idom_builder::ErrorKind;

#[test]
fn an_image_may_have_exactly_one_gibibyte_of_code() {
    // Zeroed memory that is never touched takes only address space.
    let mut image = Image { code: vec![0; (1 << 30) + 1], ..Image::default() };
    let error = within_limit(&image).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(error.to_string().contains("at most 1 GiB"), "{error}");
    image.code.truncate(1 << 30);
    within_limit(&image).unwrap();
}
