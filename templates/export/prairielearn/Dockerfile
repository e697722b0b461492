FROM ubuntu:22.04
COPY . /opt/statgrader/
# Listing the fonts now saves seconds in every job that draws a plot.
RUN bash /opt/statgrader/install.sh && chmod 755 /opt/statgrader/run \
    && MPLCONFIGDIR=$HOME/.cache/statgrader/matplotlib /opt/statgrader/venv/bin/python -c "import matplotlib.pyplot"
CMD ["/opt/statgrader/run"]
