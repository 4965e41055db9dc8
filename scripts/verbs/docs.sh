# Build the manual as a site with search, in build/site. A broken link is an error.
# The reference imports einloom.torch and einloom.dask, so this takes the environment of test-torch.
with_torch
"$python" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore \
  -r scripts/site/requirements.txt

rm -rf build/site
PYTHONPATH=$package_path "$python" -m sphinx --quiet --fail-on-warning --conf-dir scripts/site \
  --doctree-dir build/site/.doctrees . build/site
cp build/site/README.html build/site/index.html
say "the manual is build/site/index.html"
