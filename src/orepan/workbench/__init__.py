"""The workbench: pages in the browser, over the same workflows as the command line."""
