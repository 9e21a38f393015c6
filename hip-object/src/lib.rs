//! AMD GPU targets and code objects, and the choice among them.
