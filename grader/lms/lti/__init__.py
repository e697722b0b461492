"""The tool's side of LTI 1.3, with no web framework or database in it. grader.server.lti supplies those."""
