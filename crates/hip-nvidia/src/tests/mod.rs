mod fake;
mod header;
mod translation;
