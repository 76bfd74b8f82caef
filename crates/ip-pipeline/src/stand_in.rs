#![allow(missing_docs)]
#[derive(serde::Serialize)]
pub struct NovelColumn {
    pub column: String,
    pub cause: String,
}
impl crate::Pipeline {
    pub fn novel_columns(
        &self,
        _: &ip_data::Features,
        _: usize,
    ) -> Result<Vec<NovelColumn>, crate::Error> {
        Ok(vec![])
    }
}
