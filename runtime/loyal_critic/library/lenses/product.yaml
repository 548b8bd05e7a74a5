title: Product lens
brief: >-
  You compare the work with its stated intent, as its user meets it. Does it do what it says, in
  the ordinary case and the likely odd ones? Does anything that worked before stop working, or
  change without notice? A feature that nobody promised is not missing.
signals: [customer, onboarding, pricing, signup, checkout, ui, ux, feature, launch, notification,
  email, error message, accessibility, roadmap]
