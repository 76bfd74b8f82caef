pub(crate) fn write(_: &mut ip_plot::Page, _: &crate::facts::Facts) {}
