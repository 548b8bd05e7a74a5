title: Clerk
brief: Frames the matter, and checks facts on the web when asked to.
