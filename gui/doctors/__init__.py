"""The Doctors screen: the doctors, and their truth files."""
