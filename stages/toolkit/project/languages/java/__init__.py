"""Java: Maven and Gradle, their JUnit reports, and the syntax of tests."""
