//! The value of `roi-type`.

/// A type that fails to match leaves a face visible, so letter case, spaces around a name and
/// the choice of separator are ignored.
pub struct RoiTypes(String);

impl RoiTypes {
    /// `None` if the text names nothing.
    pub fn parse(text: &str) -> Option<Self> {
        let types = Self(text.trim().to_lowercase());
        let names_any = types.names().next().is_some();
        names_any.then_some(types)
    }

    pub fn includes(&self, roi_type: &str) -> bool {
        let roi_type = roi_type.trim().to_lowercase();
        // Some classifiers have commas in their labels.
        self.0 == roi_type || self.names().any(|name| name == "*" || name == roi_type)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let names = self.0.split([',', ';']).map(str::trim);
        names.filter(|name| !name.is_empty())
    }
}
